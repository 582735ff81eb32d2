"""What a run stores, and all that statistics and the report may read."""
