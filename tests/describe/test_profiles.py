import numpy as np
import pandas as pd
import pytest
import scipy.sparse

from starfold.describe.markers import gene_sums, markers
from starfold.describe.profiles import explain
from starfold.record.profiles import OTHER, Trait, column_arrays, other_columns

LABELS = np.repeat([0, 1, 2, -1, -2], [500, 300, 20, 100, 10])


def text(cells):
    return np.array(cells, object)


def test_a_category_that_a_group_has_is_its_trait():
    species = text(np.where(LABELS == 1, "Gentoo", "Adelie"))
    species[500:506], species[:400] = "Adelie", ["", *["Chinstrap", "Other", "Adelie"] * 133]
    [profile], _ = explain({}, {"species": species}, LABELS)
    assert profile.traits[0] == Trait(1, "Gentoo", 0.98, 0)
    expected = pd.crosstab(LABELS, species).loc[[0, 1, 2, -1], profile.categories]
    assert profile.counts == expected.to_numpy().tolist()


def test_a_few_filled_cells_are_no_trait_of_their_group():
    gate = text(np.where(LABELS == 1, "T", ""))
    gate[:20], gate[500:560] = "B", ""
    [profile], _ = explain({}, {"gate": gate}, LABELS)
    assert profile.traits == [Trait(1, "T", 0.8, 0)]


def test_a_small_group_that_stands_out_is_telling():
    speed = np.random.default_rng(0).normal(size=len(LABELS)) + 5 * (LABELS == 2)
    [profile], _ = explain({}, {"speed": speed}, LABELS)
    assert profile.strength < 0.1
    for label in (0, 2, -1):
        expected = np.percentile(speed[label == LABELS], [25, 50, 75])
        assert profile.quartiles[label] == pytest.approx(expected)


@pytest.mark.parametrize("rows", [60, 930])
def test_unrelated_columns_are_kept_only_if_asked_for(rows):
    rng = np.random.default_rng(1)
    labels = rng.choice(LABELS, rows)
    others = {f"n{i}": rng.normal(size=rows) for i in range(30)}
    others |= {f"c{i}": text(rng.choice(list("abc"), rows)) for i in range(30)}
    against = {"batch": others["c0"], "empty": text([""] * rows), "none": np.full(rows, np.nan)}
    profiles, columns = explain(against, others, labels)
    assert {profile.column for profile in profiles} == set(against)
    assert len(columns) == 63


def test_rare_categories_and_remarks_are_never_named():
    cells = text(np.where(LABELS == 1, "so " * 30, "common"))
    cells[800:820] = [f"Person {row % 4}" for row in range(20)]
    [profile], columns = explain({"who": cells}, {}, LABELS)
    [stored] = other_columns(column_arrays(columns))
    assert profile.categories == stored.categories == ["common", OTHER]
    assert stored.values.tolist() == (cells != "common").tolist()


def test_markers_against_dense_arithmetic():
    values = np.random.default_rng(0).poisson(0.5, (len(LABELS), 50)) * 100.0
    values[LABELS == 1, 7] += 300
    values[LABELS <= 0, 9] += 300
    matrix = scipy.sparse.csr_array(values)
    blocks = [(rows, matrix[rows]) for rows in (slice(0, 333), slice(333, None))]
    found = markers(
        gene_sums(blocks, 50, LABELS, LABELS.max() + 1),
        0.01,
        [f"G{i}" for i in range(50)],
        LABELS,
        [(1, 2)],
    )
    named = {(each.group, each.versus): [gene.name for gene in each.genes] for each in found}
    assert named == {
        (0, None): ["G9"],
        (1, None): ["G7"],
        (2, None): [],
        (1, 2): ["G7"],
        (2, 1): [],
    }
    [gene] = found[1].genes
    inside, outside = values[LABELS == 1, 7] / 100, values[~np.isin(LABELS, [1, -2]), 7] / 100
    effect = (inside.mean() - outside.mean()) / np.sqrt((inside.var() + outside.var()) / 2)
    assert gene.effect == pytest.approx(effect, rel=1e-4)
    assert (gene.mean, gene.others_share) == pytest.approx((inside.mean(), np.mean(outside > 0)))
