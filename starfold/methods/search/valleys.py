"""Whether a finer partition shows anything that a coarser one does not."""

import numpy as np

from starfold.base.arrays import NOISE, Floats, Ints

LEAST_SIGMAS = 2


def splits_at_a_valley(points: Floats, coarse: Ints, fine: Ints) -> bool:
    """Whether `fine` divides any group of `coarse` where the rows really thin out.

    A chance gap in a small sample comes back in every subset of it, but it is narrow: halfway
    between the pieces on either side, the rows are still as dense as within them.
    """
    members = [np.flatnonzero(fine == group) for group in np.unique(fine[fine >= 0])]
    hosts = np.array([np.bincount(coarse[rows] - NOISE).argmax() + NOISE for rows in members])
    for host in np.unique(hosts):
        pieces = [members[at] for at in np.flatnonzero(hosts == host)]
        strays = np.flatnonzero((coarse == host) & (fine == NOISE))
        centres = np.array([points[rows].mean(axis=0, dtype=np.float64) for rows in pieces])
        for at in range(len(pieces) if len(pieces) > 1 else 0):
            distances = np.square(centres - centres[at]).sum(axis=1)
            distances[at] = np.inf
            other = int(distances.argmin())
            rows = np.concatenate([pieces[at], pieces[other], strays])
            if _thins_out(points[rows] - centres[at], centres[other] - centres[at]):
                return True
    return False


def _thins_out(offsets: Floats, step: Floats) -> bool:
    """Compare three equal stretches of the line from 0 to `step`: its ends and its middle."""
    along = (offsets * step).sum(axis=1)
    length = (step * step).sum()
    first, middle, last = ((abs(along - at * length) < length / 6).sum() for at in (0, 0.5, 1))
    end = min(first, last)
    return bool(end - middle > LEAST_SIGMAS * np.sqrt(end + middle))
