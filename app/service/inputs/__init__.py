"""What a request refers to: its table, its labels, its features, and new rows for a model."""
