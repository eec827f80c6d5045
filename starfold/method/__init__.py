"""The five stages, from distinct rows to evidence. Touches no file."""
