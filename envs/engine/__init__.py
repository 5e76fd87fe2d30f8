"""Runs any ruleset: records, the compiler, random streams and the batch kernels."""
