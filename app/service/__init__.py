"""One module per endpoint: a request in, a result out. Nothing here knows HTTP."""
