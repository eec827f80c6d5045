"""The runs that the studies of verdicts share: starfold's, and those of two peers that test too."""

from functools import cache
from pathlib import Path

import numpy as np
from sklearn.preprocessing import scale

import starfold
from starfold.bench.entries import MethodEntry
from starfold.bench.methods import Job
from starfold.bench.pool import Pool

FIRST_SEED = 8000  # the method was developed on lower ones
PEERS = {"AstroLink": "astrolink", "ISO-SPLIT": "isosplit"}
_LIMITS = {"AstroLink": 300, "ISO-SPLIT": 10}  # seconds: one compiles, and the other can hang
SHORTCUT = (
    "The configuration is the default, less the copies and most refits, which have no say in the "
    "labels or the borders."
)
_LEVELS_ONLY = starfold.Config(calibrate=False, n_refits=2)


def recover(X, seed, **changes):
    config = starfold.Config(**vars(_LEVELS_ONLY) | changes)
    return starfold.recover(X, config, random_state=seed, n_jobs=1)


def audit(X, labels, seed, **changes):
    config = starfold.Config(**vars(_LEVELS_ONLY) | changes)
    return starfold.audit(X, labels, config, random_state=seed, n_jobs=1)


def supported(result):
    return result.metrics["levels.coarsest"] > 1


@cache
def _pool(peer):
    return Pool(Path.cwd())


def peer_labels(peer, X, seed):
    """On standardised columns, in a process of its own. None if it fails, as ISO-SPLIT can."""
    entry = MethodEntry(name=PEERS[peer], function=f"starfold.rivals.{PEERS[peer]}:cluster")
    job = Job(scale(X), [f"x{at}" for at in range(X.shape[1])], seed, None, None)
    return _pool(peer).run(entry, job, _LIMITS[peer])[1].get("labels")


def share(hits):
    known = [hit for hit in hits if hit is not None]
    return float(np.mean(known)) if known else None
