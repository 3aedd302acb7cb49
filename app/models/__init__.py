"""Saved fits, as arrays and JSON: placing new rows, and keeping cluster numbers."""
