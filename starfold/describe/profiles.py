"""What the columns that were no features say of the groups."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np

from starfold.base.arrays import ABSENT, Array, Floats, Ints, members
from starfold.describe.covariates import categories, covariate
from starfold.describe.ranks import cliffs_deltas
from starfold.record.profiles import LEAST_NAMED, OTHER, OtherColumn, Profile, Trait

MOST_PROFILES = 12  # beside those asked for
_LONGEST = 60  # longer text is a remark
_MOST_CATEGORIES = 127
_MOST_COUNTED = 40  # in a profile's table
_TELLING_STRENGTH = 0.25
_TELLING_DELTA = 0.7  # Cliff's, of one group against all other rows
_LEAST_SIGMA = 4  # many groups and columns are tried, so chance must be far off


def encode(name: str, cells: Array) -> OtherColumn:
    """From numbers with NaN, or text with "", to the compact form."""
    if cells.dtype.kind == "f":
        return OtherColumn(name, cells)
    filled = cells != ""
    names, codes = categories(cells[filled])
    counts = np.bincount(codes, minlength=len(names))
    counts[(counts < LEAST_NAMED) | np.array([len(text) > _LONGEST for text in names], bool)] = 0
    names, places = _pooled(names, counts, _MOST_CATEGORIES)
    values = np.full(len(cells), -1, np.int8)
    values[filled] = places[codes]
    return OtherColumn(name, values, names)


def explain(
    against: Mapping[str, Array], others: Mapping[str, Array], labels: Ints
) -> tuple[list[Profile], list[OtherColumn]]:
    """Profiles of the `against` columns and of the telling others, and all in compact form."""
    columns = [encode(name, cells) for name, cells in {**others, **against}.items()]
    asked, telling = [], []
    for column in columns if labels.max() >= 0 else []:
        profile, stands_out = _profile(column, labels)
        if column.name in against:
            strength = covariate(column.name, against[column.name], labels).strength
            asked.append(replace(profile, against=True, strength=strength))
        elif stands_out or (profile.strength or 0) >= _TELLING_STRENGTH:
            telling.append(profile)
    kept = asked + sorted(telling, key=_weakness)[:MOST_PROFILES]
    with np.errstate(over="ignore"):
        stored = [
            replace(c, values=c.values.astype(np.float32)) if c.categories is None else c
            for c in columns
        ]
    return sorted(kept, key=_weakness), stored


def _weakness(profile: Profile) -> tuple[float, str]:
    return -(profile.strength or 0), profile.column


def _pooled(names: list[str], counts: Ints, most: int) -> tuple[list[str], Ints]:
    """The commonest categories in their order, then all others as one; and each one's place."""
    counts = np.where(np.array(names, object) == OTHER, 0, counts)
    kept = np.sort(np.argsort(-counts, kind="stable")[: min(most - 1, np.count_nonzero(counts))])
    places = np.full(len(names), len(kept))
    places[kept] = np.arange(len(kept))
    return [names[place] for place in kept] + [OTHER] * (len(kept) < len(names)), places


def _profile(column: OtherColumn, labels: Ints) -> tuple[Profile, bool]:
    """Also whether some one group stands out, which a small group does without much strength."""
    names, slots = column.categories, int(labels.max()) + 2
    usable = (labels != ABSENT) & (
        ~np.isnan(column.values) if names is None else column.values >= 0
    )
    values, groups = column.values[usable], labels[usable] % slots  # noise last
    if names is None:
        strength = covariate(column.name, column.values, labels).strength
        quartiles = _quartiles(values, groups, slots)
        profile = Profile(column.name, "numeric", strength, False, quartiles=quartiles)
        return profile, _some_group_differs(values, groups, slots)
    counts = np.bincount(groups * len(names) + values, minlength=slots * len(names))
    counts = counts.reshape(slots, len(names))
    traits = list(_traits(counts, np.bincount(labels[labels != ABSENT] % slots), names))
    text = np.array([*names, ""], object)[column.values]
    shown, places = _pooled(names, counts.sum(axis=0), _MOST_COUNTED)
    table = np.zeros((len(shown), slots), np.int64)
    np.add.at(table, places, counts.T)
    strength = covariate(column.name, text, labels).strength
    profile = Profile(column.name, "categorical", strength, False, shown, table.T.tolist(), traits)
    return profile, bool(traits)


def _traits(counts: Ints, sizes: Ints, names: list[str]) -> Iterator[Trait]:
    """Shares are of whole groups, so a few filled cells speak for none."""
    totals, rows = counts.sum(axis=0).tolist(), int(sizes.sum())
    for group, inside in enumerate(counts[:-1].tolist()):
        if not any(inside) or (size := int(sizes[group])) == rows:
            continue
        place = inside.index(max(inside))
        share, others = inside[place] / size, (totals[place] - inside[place]) / (rows - size)
        usual = totals[place] / rows
        variance = usual * (1 - usual) * (1 / size + 1 / (rows - size))
        sure = (share - others) * (share - others) >= _LEAST_SIGMA**2 * variance
        if sure and share > 0.5 and others <= share / 2 and names[place] != OTHER:
            yield Trait(group, names[place], share, others)


def _quartiles(values: Floats, groups: Ints, slots: int) -> list[tuple[float, float, float] | None]:
    found = {
        group: tuple(np.quantile(values[rows], [0.25, 0.5, 0.75]).tolist())
        for group, rows in members(groups).items()
    }
    return [found.get(group) for group in range(slots)]


def _some_group_differs(values: Floats, groups: Ints, slots: int) -> bool:
    rows, sizes = len(groups), np.bincount(groups, minlength=slots)[:-1]
    deltas = np.abs(cliffs_deltas(values, groups, np.ones_like(groups), slots)[:-1])
    pairs = np.maximum(sizes * (rows - sizes), 1)
    by_chance = np.sqrt((rows + 1) / (3 * pairs))
    return bool(np.any(deltas >= np.maximum(_TELLING_DELTA, _LEAST_SIGMA * by_chance)))
