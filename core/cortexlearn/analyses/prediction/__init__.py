"""Nested cross-validation of classifiers and regressors."""
