"""The HTTP surface: routes, error responses and limits on bodies."""
