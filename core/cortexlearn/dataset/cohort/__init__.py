"""Reading the participants, matching them to scans, and defining groups."""
