"""Statistics of a stored run. docs/statistics.md gives the methods and every column."""
