"""The 24 partition indices and their file formats."""
