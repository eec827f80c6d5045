"""Seeds derived by name, so that a new stage shifts no other stage's draws."""

import hashlib

import numpy as np


def derive(seed: int, *names: str | int) -> int:
    """A 31-bit seed for the piece of work that `names` describe."""
    digest = hashlib.sha256("/".join(map(str, (seed, *names))).encode()).digest()
    return int.from_bytes(digest[:4], "big") >> 1


def generator(seed: int, *names: str | int) -> np.random.Generator:
    return np.random.default_rng(derive(seed, *names))
