"""Final models: made from a run, stored as plain JSON, and applied to new subjects."""
