"""From a caller's rows to a matrix: reading, choosing columns, scaling."""
