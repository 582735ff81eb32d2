"""The Python API, which the command is a thin skin on."""
