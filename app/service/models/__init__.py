"""Saved fits: their stored form, their versions and their cluster numbers."""
