"""Monte Carlo search over a graph of positions, for games of any size."""
