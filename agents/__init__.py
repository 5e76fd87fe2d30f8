"""Players: compiled heuristics, strategies written by users, networks, search and solved tables."""
