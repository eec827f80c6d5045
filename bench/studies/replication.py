"""Groups and false alarms in a second sample: python -m bench.studies.replication"""

from collections import Counter

import numpy as np
import pandas as pd

import starfold
from bench.studies import peers
from bench.studies.recording import each, record
from starfold.record.study import StudyTable
from starfold.replication.changes import Shifts, column_sums, share_changes
from starfold.replication.design import Design

SEEDS = range(peers.FIRST_SEED, peers.FIRST_SEED + 100)
MANY_SEEDS = range(peers.FIRST_SEED, peers.FIRST_SEED + 2000)
TABLES = ("digits", "apogee", "flow")
STATUSES = ["replicated", "undecided", "not_replicated"]
ALARMS = ["new_group", "share", "shift", "not_replicated"]
QUICK = starfold.Config(calibrate=False, n_refits=2)  # neither changes a label or a border


def audited(X, labels, seed):
    return starfold.audit(X, labels, QUICK, random_state=seed, n_jobs=1)


def alarms(again):
    groups, alpha = again.groups, again.record.alpha
    return [
        len(again.new_groups) > 0,
        (groups.p_share <= alpha).any(),
        (again.shifts.p <= alpha).any(),
        (groups.status == "not_replicated").any(),
    ]


def halves(name, turn):
    """The statuses of one half's distinct groups in the other."""
    X = starfold.load_dataset(name).features
    order = np.random.default_rng(SEEDS[turn // 2]).permutation(len(X))
    first, second = X[order[turn % 2 :: 2]], X[order[1 - turn % 2 :: 2]]
    result = starfold.recover(first, QUICK, random_state=SEEDS[turn], n_jobs=1)
    again = starfold.replicate(result, second, n_jobs=1)
    found = Counter(again.groups.status[result.groups.status == "distinct"])
    return [found[status] for status in STATUSES]


def filled(apart, rows, seed):
    """Whether two blobs fail once the rows between them are as dense as their centres."""
    rng = np.random.default_rng(seed)
    first, second = rng.normal(size=(2, rows, 5))
    first[:, 0] += apart * (np.arange(rows) % 2)
    second[:, 0] += rng.uniform(0, apart, rows)
    result = audited(first, (first[:, 0] > apart / 2).astype(int), seed)
    return set(starfold.replicate(result, second, n_jobs=1).groups.status) == {"not_replicated"}


def cells(rng, rows, columns, offsets=0, shares=(0.5, 0.3, 0.15, 0.05)):
    """Four groups, 8 sigma apart, with a skewed column and a rounded one that are no features."""
    kind = rng.choice(4, rows, p=shares)
    X = rng.normal(size=(rows, columns)) + (8 / 2**0.5 * np.eye(4, columns) + offsets)[kind]
    frame = pd.DataFrame(X).add_prefix("x")
    return frame.assign(dose=rng.lognormal(size=rows), score=rng.normal(size=rows).round(1)), kind


def one_source(old_rows, new_rows, columns, seed):
    rng = np.random.default_rng(seed)
    first, kind = cells(rng, old_rows, columns)
    features = [*first.columns[:columns]]
    result = starfold.audit(first, kind, QUICK, random_state=seed, n_jobs=1, columns=features)
    return alarms(starfold.replicate(result, cells(rng, new_rows, columns)[0], n_jobs=1))


def trial(paired, seed):
    """Each patient has shares and centres of their own, and the treatment does nothing."""
    rng, frames = np.random.default_rng(seed), []
    for patient in range(8 if paired else 16):
        own = rng.normal(0, 1.5, (4, 5)), rng.dirichlet([5, 3, 2, 2])
        for arm in ("control", "treated") if paired else [("control", "treated")[patient % 2]]:
            frame, kind = cells(rng, 100, 5, own[0] + rng.normal(0, 0.3, (4, 5)), own[1])
            frames.append(frame.assign(kind=kind, arm=arm, patient=f"P{patient}"))
    return pd.concat(frames, ignore_index=True)


def units_alone(paired, seed):
    """The tests by units are also run alone, on the true groups, which needs no fit."""
    table = trial(paired, seed)
    design = Design.of((table.arm == "treated").to_numpy(int), table.patient.to_numpy(object))
    kind, names = table.kind.to_numpy(), [*table.columns[:7]]
    slots, size = design.slots(kind, 4), design.rows.size * 4
    sums = np.stack([column_sums(table[name].to_numpy(), slots, 4, size) for name in names], -1)
    shifts = Shifts.of(design, sums.reshape(4, *design.rows.shape, 4, -1), names)
    return [share_changes(design, kind, 4)[:, -1].min() <= 0.05, shifts.p.min() <= 0.05]


def patients(paired, unit, seed):
    table = trial(paired, seed)
    result = audited(table[table.arm == "control"], "kind", seed)
    return alarms(starfold.replicate(result, table, by="arm", unit=unit, n_jobs=1))


def outside(name):
    """The share of noise among fresh rows, and among rows drawn evenly over each column's range."""
    X, rng = starfold.load_dataset(name).features, np.random.default_rng(SEEDS[0])
    first, second = np.array_split(rng.permutation(X), 2)
    result = audited(first, np.zeros(len(first), int), 0)
    random = rng.uniform(np.nanmin(X, axis=0), np.nanmax(X, axis=0), (1000, X.shape[1]))
    return [float(np.mean(result.predict(rows) == -1)) for rows in (second, random)]


NULLS = {
    "equal": ("600 rows and 600, in 5 columns", one_source, (600, 600, 5)),
    "smaller": ("1,000 rows and 150", one_source, (1000, 150, 5)),
    "larger": ("200 rows and 1,000", one_source, (200, 1000, 5)),
    "wide": ("300 rows and 300, in 100 columns", one_source, (300, 300, 100)),
    "paired": ("8 patients, paired", patients, (True, "patient")),
    "unpaired": ("8 patients and 8 others", patients, (False, "patient")),
}


def main():
    split = {name: np.array(each(halves, [(name, turn) for turn in range(2)])) for name in TABLES}
    returned = [[name, *split[name].sum(axis=0).tolist()] for name in TABLES]
    valleys = [
        [apart, rows, sum(each(filled, [(apart, rows, seed) for seed in SEEDS[:20]])) / 20]
        for apart, rows in ((5, 600), (8, 600), (5, 2000))
    ]
    rates = {
        key: np.mean(each(function, [(*case, seed) for seed in SEEDS]), axis=0).tolist()
        for key, (_, function, case) in NULLS.items()
    }
    unnamed = np.mean(each(patients, [(False, None, seed) for seed in SEEDS[:20]]), axis=0).tolist()
    draws = [(paired, seed) for paired in (True, False) for seed in MANY_SEEDS]
    alone = np.mean(each(units_alone, draws), axis=0).tolist()
    noise = dict(zip(TABLES, each(outside, [(name,) for name in TABLES]), strict=True))
    by_rows = np.mean([rates[key] for key in rates if NULLS[key][1] is one_source], axis=0)
    by_units = np.mean([rates[key] for key in rates if NULLS[key][1] is patients], axis=0)
    record(
        "replication",
        "A second sample",
        f"Seeds run from {SEEDS[0]}. Each table is cut in two at random, and each half is fitted "
        "and replicated in the other. The generated tables are audited with their true labels. "
        "Two blobs lie in 5 columns, and in the second sample their centres are spread evenly "
        f"between the two, in 20 draws.\n\nEach rate of false alarms is of {len(SEEDS)} draws, "
        f"so one of 5% has a standard error of 2.2%. {cells.__doc__} {trial.__doc__} The last "
        f"row is of 20 draws. {units_alone.__doc__}\n\n{outside.__doc__}",
        [
            StudyTable("Distinct groups of one half, in the other", ["Table", *STATUSES], returned),
            StudyTable("A filled valley", ["Sigmas apart", "Rows", "not_replicated"], valleys),
            StudyTable(
                "False alarms",
                ["Samples", "A new group", "A moved share", "A shift", "not_replicated"],
                [
                    *([NULLS[key][0], *row] for key, row in rates.items()),
                    ["8 patients and 8 others, with no unit given", *unnamed],
                ],
            ),
            StudyTable("The tests by units alone", ["Draws", *ALARMS[1:3]], [[len(draws), *alone]]),
            StudyTable(
                "Rows that predict calls noise",
                ["Table", "Fresh rows", "Random rows"],
                [[name, *shares] for name, shares in noise.items()],
            ),
        ],
        {f"{row[0]}_{s}": n for row in returned for s, n in zip(STATUSES, row[1:], strict=True)}
        | {"filled": min(row[-1] for row in valleys)}
        | {"units_alone_share": alone[0], "units_alone_shift": alone[1]}
        | dict(zip((f"rows_{name}" for name in ALARMS), by_rows.tolist(), strict=True))
        | dict(zip((f"units_{name}" for name in ALARMS), by_units.tolist(), strict=True)),
    )


if __name__ == "__main__":
    main()
