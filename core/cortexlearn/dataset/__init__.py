"""The dataset: participants and blocks of measures, read from files and checked."""
