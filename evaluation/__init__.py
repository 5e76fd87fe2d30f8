"""Matches, ratings, exploitability and balance."""
