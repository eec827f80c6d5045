"""Which rows a run's indices describe."""

from starfold.catalogue.types import Example, Metric, count

METRICS = (
    Metric(
        key="indices.coverage",
        title="Coverage of the indices",
        question="What share of the rows do the indices describe?",
        range="0 to 1",
        kind="share",
        explanation="Noise is not a group, so a run's indices leave it out. They are measured in "
        "the scaled columns and not in the map, whose gaps are exaggerated. With fewer than two "
        "groups, the distance and coordinate indices are undefined.",
        example=Example(
            "Two of eight points lie between two clumps, and are called noise. The silhouette "
            "depends on what is done with them.",
            """\
import numpy as np
import starfold

x = np.array([0, 1, 2, 4, 7, 9, 10, 11])
labels = [0, 0, 0, -1, -1, 1, 1, 1]
for noise in ("exclude", "singletons", "cluster"):
    indices = starfold.evaluate(labels, distances=abs(x[:, None] - x), noise=noise)
    coverage = indices.get("coverage", 1)
    print(f"{noise:10} silhouette {indices['silhouette']:.3f}, coverage {coverage:.2f}")""",
        ),
        formula=r"\text{coverage} = \frac{\text{rows in a group}}{\text{rows}}",
        misleads=(
            "Calling the hard rows noise improves nearly every index. Compare indices only at "
            "like coverage.",
        ),
    ),
    count(
        "indices.distance_rows",
        "Rows behind the distance indices",
        "On how many rows were the distance indices measured?",
        "The distance indices visit every pair of rows. For a large table a run therefore "
        "measures them on a random sample of the rows that are in a group, drawn from the run's "
        "seed. The coordinate and external indices are never sampled.",
        "A sample can miss a small group. It also misses the extreme pairs, so the Dunn index "
        "comes out too high.",
    ),
)
