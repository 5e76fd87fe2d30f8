"""The balance report: which options dominate, whether a duel is fair, and how much skill counts."""
