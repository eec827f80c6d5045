"""How often a table with no groups is said to have some: python -m bench.studies.false_positives

`--first-seed` picks the draws. The method was developed on seeds below 1,000.
"""

import argparse

import numpy as np

import starfold
from bench.studies.recording import RATE_COLUMNS, each, rate, record
from starfold.record.study import StudyTable
from starfold.tables.populations import SINGLE

FAMILIES = starfold.Config().null_families


def alarms(population, seed):
    """The verdict, and whether each family's p-value is significant; None if refused."""
    rng = np.random.default_rng([seed, SINGLE.index(population)])
    try:
        result = starfold.recover(
            population(rng, rng.integers(300, 1001)), random_state=seed, n_jobs=1
        )
    except starfold.InputError:
        return None
    p_values = (result.metrics[f"calibration.{family}.p"] for family in FAMILIES[1:])
    alpha = result.metrics["calibration.alpha"]
    return [result.verdict == "groups_supported", *(p is not None and p <= alpha for p in p_values)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first-seed", type=int, default=1000)
    parser.add_argument("--draws", type=int, default=50)
    arguments = parser.parse_args()
    seeds = range(arguments.first_seed, arguments.first_seed + arguments.draws)
    found = {
        population.__name__: [*filter(None, each(alarms, [(population, seed) for seed in seeds]))]
        for population in SINGLE
    }
    kinds = [*found.values()]
    found["all"] = [draw for draws in kinds for draw in draws]
    titles = [
        f"The verdict ({FAMILIES[0]})",
        *(f"p at most 0.05 on {name}" for name in FAMILIES[1:]),
    ]
    tables = [
        StudyTable(
            title,
            ["Population", "False alarms", *RATE_COLUMNS],
            [[name, *rate([draw[at] for draw in draws])] for name, draws in found.items()],
        )
        for at, title in enumerate(titles)
    ]
    *by_kind, overall = (row[3] for row in tables[0].rows)
    record(
        "false_positives",
        "False alarms",
        f"Default runs on {len(seeds)} tables from each of {len(SINGLE)} populations that have no "
        f"groups, of 300 to 1,000 rows, with seeds {seeds[0]} to {seeds[-1]}. A table that "
        "starfold refuses is not counted. Intervals are Clopper-Pearson.\n\n"
        + "\n\n".join(f"`{kind.__name__}`: {kind.__doc__}" for kind in SINGLE),
        tables,
        {"overall": overall, "worst_kind": max(by_kind)},
    )


if __name__ == "__main__":
    main()
