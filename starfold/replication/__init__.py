"""A run's groups in a second sample."""
