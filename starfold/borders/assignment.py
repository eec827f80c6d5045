"""The group that each row counts with when borders are tested."""

import numpy as np

from starfold.base.arrays import NOISE, Ints, compact, majority_homes, members
from starfold.borders.parameters import PARAMETERS
from starfold.borders.peaks import Peaks
from starfold.borders.valley import valley_test
from starfold.engine.neighbours import nearest_among
from starfold.points.extend import propagated
from starfold.points.sample import Sample


def assign_noise(sample: Sample, labels: Ints) -> Ints:
    """Noise goes to the nearest group. Left out, it would make a valley of every border."""
    labels = propagated(labels, sample.geometry().neighbours.index)
    placed, adrift = np.flatnonzero(labels >= 0), labels < 0
    if len(placed) and adrift.any():
        nearest = nearest_among(sample.points[placed], sample.points[adrift], 1)[:, 0]
        labels[adrift] = labels[placed[nearest]]
    return sample.shared(np.maximum(labels, 0))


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


def with_rims(labels: Ints, peaks: Peaks) -> Peaks:
    """A peak that all but fills a group is that group, with its outskirts."""
    own, home = labels - NOISE, np.append(majority_homes(labels, peaks.labels), 0).clip(0)[labels]
    is_filled = np.bincount(own, peaks.labels != home) < PARAMETERS.most_rim * np.bincount(own)
    return peaks._replace(labels=np.where(peaks.labels, peaks.labels, home * is_filled[own]))


def with_peaks(sample: Sample, labels: Ints, peaks: Peaks) -> Ints:
    return compact(sample.shared(np.where(peaks.labels, labels.max() + peaks.labels, labels)))
