"""The figures: each function takes plain tables and gives a matplotlib figure."""
