"""What several built-in estimators share. Their compiled solvers are in `kernels`."""
