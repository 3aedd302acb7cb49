"""Text as vectors, and the words that set a group of texts apart."""
