"""Numba loops. Each works on arrays that its caller allocates, and releases the GIL."""
