import numpy as np
import pandas as pd
import pytest

import starfold


def draw(seed, sizes=(300, 200, 100), moved=0):
    """Blobs 10 sigma out along a column each. `dose` and `kind` are no features."""
    rng, kind = np.random.default_rng(seed), np.repeat(np.arange(len(sizes)), sizes)
    frame = pd.DataFrame(rng.normal(size=(len(kind), 5)) + 10 * np.eye(5)[kind] + moved)
    return frame.add_prefix("x").assign(dose=rng.lognormal(size=len(kind)), kind=kind)


def audit(frame):
    features = [f"x{at}" for at in range(5)]
    return starfold.audit(frame, "kind", starfold.Config(calibrate=False), columns=features)


@pytest.fixture(scope="session")
def blobs():
    return draw


@pytest.fixture(scope="session")
def audited():
    return audit


@pytest.fixture(scope="session")
def first():
    return audit(draw(0))


@pytest.fixture(scope="session")
def trial():
    """Patients who differ widely. Treatment multiplies the dose of the second blob by `effect`."""

    def make(patients, effect, paired=True):
        rng, frames = np.random.default_rng(patients), []
        for patient in range(patients):
            own, level = rng.normal(0, 0.8, 5), rng.lognormal(0, 0.3)
            for arm in ("placebo", "drug") if paired else [("placebo", "drug")[patient % 2]]:
                frame = draw(rng, (60, 40, 20), own).assign(arm=arm, patient=f"P{patient}")
                frame["dose"] *= level * np.where((frame.kind == 1) & (arm == "drug"), effect, 1)
                frames.append(frame)
        return pd.concat(frames, ignore_index=True)

    return make
