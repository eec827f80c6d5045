"""The registry, the file readers and the role of each column."""
