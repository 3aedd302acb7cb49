"""Clusters in which a caller has a say: known labels, merges and splits."""
