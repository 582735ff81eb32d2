"""The sections of the page. Each gives notes, tables and pictures from stored results."""
