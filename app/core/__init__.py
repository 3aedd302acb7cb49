"""A numerical library that knows nothing of requests, HTTP or files."""
