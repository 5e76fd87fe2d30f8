"""Rulesets, scenarios, the compiled engine, and its Gymnasium, SB3 and PettingZoo adapters."""
