"""Where labels come from. `contract.py` says what a method is."""
