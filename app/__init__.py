"""Covey: clustering and dimensionality reduction over HTTP."""

__version__ = "0.3.0"
