"""What a model predicts: classes or a number."""
