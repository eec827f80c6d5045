"""How far to trust a clustering, whichever method made it."""
