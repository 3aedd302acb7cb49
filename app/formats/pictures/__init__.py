"""Pictures of results: arrays and names in, a Matplotlib figure out, and `encode` for its bytes."""
