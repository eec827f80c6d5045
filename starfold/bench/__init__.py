"""Recorded runs: the suite, its runner and the regression check."""
