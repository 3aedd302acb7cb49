"""The durable queue: submit, run, watch, cancel, expire."""
