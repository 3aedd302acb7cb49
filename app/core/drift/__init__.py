"""Whether new rows come from the same source as those of a fit."""
