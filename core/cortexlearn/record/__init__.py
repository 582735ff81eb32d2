"""The stored record of a run, from which its statistics and its report are made."""
