"""The asv benchmarks. `nox -s speed` runs them."""
