"""A result and its rows as a table or a picture.

The result comes as decoded JSON, whether it was just computed or stored by a job long ago.
"""
