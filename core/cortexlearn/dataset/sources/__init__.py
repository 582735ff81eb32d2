"""Reading the sources of regional measures into one feature table."""
