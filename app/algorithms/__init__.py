"""A numerical library: arrays in, frozen dataclasses out."""
