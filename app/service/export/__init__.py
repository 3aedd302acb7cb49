"""A result and its rows as a table, a picture or a report."""
