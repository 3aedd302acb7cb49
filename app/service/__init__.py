"""A request in, a result out. Nothing here knows HTTP."""
