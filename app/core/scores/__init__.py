"""Measures of how good a clustering or an embedding is."""
