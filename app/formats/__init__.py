"""Bytes to tables and back: files, JSON, CSV and pictures."""
