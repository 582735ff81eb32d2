"""What is stored: the results folder and saved models."""
