"""Warm child processes that can be killed in the middle of their work."""
