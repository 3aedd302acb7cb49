"""A result and its rows, as a table or as a picture."""
