"""Statistical tests and corrections that several analyses share."""
