"""Group maps: a linear model at every region or vertex."""
