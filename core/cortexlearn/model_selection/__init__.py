"""Cross-validation: splits, tuning, subset search, and the nested and leaky protocols."""
