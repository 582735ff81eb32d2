"""`cortex init`: a commented study file that fits the user's data and runs as it stands."""
