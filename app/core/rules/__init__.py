"""A few plain conditions on the caller's own columns that repeat a clustering."""
