"""POST /models/{name}/edit."""
