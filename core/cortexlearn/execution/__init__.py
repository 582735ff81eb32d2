"""Running an analysis's tasks, on this machine or a cluster, and saving them as they finish."""
