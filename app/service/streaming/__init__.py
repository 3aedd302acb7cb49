"""Requests on a source, which may have more rows than fit in memory.

The usual plan is made on a sample, and answers from a summary of passes over all the rows.
"""
