"""Choosing the clusters, or their number, with no method named.

`judgement.py` has the four stages: test for structure and boundaries, propose candidates, let them
vote, and give the verdict.
"""
