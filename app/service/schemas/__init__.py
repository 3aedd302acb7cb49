"""The Pydantic models that define every request and result."""
