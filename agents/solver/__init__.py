"""Exact values of zero-sum games with chance, cycles and secret moves, for any ruleset."""
