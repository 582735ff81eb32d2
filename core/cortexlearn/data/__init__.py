"""From files to a checked cohort: the feature table and the participants."""
