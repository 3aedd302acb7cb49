"""What a result says of a fit: its counts, scores, profiles and verdict, and each `include`."""
