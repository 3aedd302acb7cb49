"""Methods that give each row a few coordinates."""
