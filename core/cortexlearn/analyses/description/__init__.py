"""The description of the cohort: demographics and the subject flow."""
