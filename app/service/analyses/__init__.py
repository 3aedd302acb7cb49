"""A plan for each route, which refuses what it can, then fits, summarises, saves and answers."""
