"""Fitting all the rows of a table that does not fit in memory, from a fit on a sample of it.

Each step takes a block of rows to statistics, and the statistics of two blocks add up. The caller
supplies the pass that applies a step to every block, in a loop or on many machines.
"""
