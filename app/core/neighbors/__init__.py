"""Each row's nearest other rows, and the density that they show."""
