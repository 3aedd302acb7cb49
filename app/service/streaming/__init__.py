"""Requests on a source, which may have more rows than fit in memory.

The usual plan is made on a sample. Passes over all the rows then correct what it would say.
"""
