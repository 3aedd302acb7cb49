"""How good the answers are, beside the peers'."""
