"""Methods that give each row a label."""
