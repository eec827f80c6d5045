"""The group that each row counts with when borders are tested."""

import numpy as np

from starfold.base.arrays import NOISE, Ints, compact, majority_homes, members
from starfold.borders.parameters import PARAMETERS
from starfold.borders.peaks import Peaks
from starfold.borders.valley import valley_test
from starfold.engine.neighbours import Neighbours, nearest_among
from starfold.points.extend import is_outlier, propagated
from starfold.points.sample import Sample
from starfold.points.score import NEIGHBOURS


def assign_noise(sample: Sample, labels: Ints) -> Ints:
    """Noise goes to the nearest group. Left out, it would make a valley of every border."""
    labels = propagated(labels, sample.geometry().neighbours.index)
    placed, adrift = np.flatnonzero(labels >= 0), labels < 0
    if len(placed) and adrift.any():
        labels[adrift] = labels[
            placed[nearest_among(sample.points[placed], sample.points[adrift], 1)[:, 0]]
        ]
    return sample.shared(np.maximum(labels, 0))


def surrounding_groups(neighbours: Neighbours, labels: Ints) -> Ints:
    """For a row that lies inside another label's group, that group; for the rest, NOISE.

    Over half of its nearest rows have that label, and under a quarter its own. A row of a small
    group consults no more rows than the group has, and a far outlier lies inside nothing.
    """
    index = neighbours.index
    most = min(NEIGHBOURS, index.shape[1])
    count = np.bincount(labels - NOISE)[labels - NOISE].clip(max=most)
    around = np.where(np.arange(most) < count[:, None], labels[index[:, :most]], NOISE)
    alone = 4 * np.count_nonzero(around == labels[:, None], axis=1) < count
    rows = np.flatnonzero(alone & (labels >= 0) & ~is_outlier(neighbours))
    found = np.full(len(labels), NOISE, np.int32)
    voters = np.repeat(np.arange(len(rows)), most).reshape(-1, most)
    voters[np.arange(most) >= count[rows, None]] = NOISE
    found[rows] = majority_homes(voters.ravel(), around[rows].ravel())
    return found


def without_valleys(sample: Sample, labels: Ints, peaks: Peaks) -> Peaks:
    """Two dense groups side by side can pass for one peak. A valley between them undoes that."""
    is_single = np.ones(len(peaks.tests) + 1, bool)
    for peak, rows in members(np.where(labels >= 0, peaks.labels - 1, NOISE)).items():
        rows = rows[: PARAMETERS.most_rows]
        held = np.bincount(labels[rows], minlength=2)
        pair = np.argsort(held, kind="stable")[-2:]
        if held[pair[0]] >= PARAMETERS.fragment_rows:
            rows = rows[np.isin(labels[rows], pair)]
            test = valley_test(sample.points[rows], (labels[rows] == pair[1]).astype(np.int8))
            is_single[peak + 1] = test.p_value > PARAMETERS.decisive_p
    kept = is_single[peaks.labels]
    return peaks._replace(labels=peaks.labels * kept, membership=peaks.membership * kept)


def with_peaks(sample: Sample, labels: Ints, peaks: Ints) -> Ints:
    """Each peak becomes a group. What is left of a group that lay mostly in one joins the field."""
    is_rim = np.append(majority_homes(labels, peaks) > 0, False)[labels]
    field = propagated(
        np.where(is_rim | (peaks > 0), NOISE, labels), sample.geometry().neighbours.index
    )
    field = np.where(is_rim, field, labels)
    return compact(sample.shared(np.where(peaks > 0, labels.max() + peaks, field)))
