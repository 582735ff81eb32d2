"""The numerical solvers behind the built-in selectors and classifiers."""
