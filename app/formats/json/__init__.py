"""JSON bodies, which may be far larger than their Python objects could be."""
