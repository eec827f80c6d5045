"""Worked examples. They are text here; the site runs them."""

from starfold.catalogue.types import Example

_SCORING = """\
import numpy as np
import starfold
from starfold.engine.geometry import Geometry
from starfold.samples.score import Subset, SubsetFit, combine

rng = np.random.default_rng(0)
blobs = rng.normal(size=(300, 2))
blobs[:, 0] += rng.choice([-4, 4], 300)

def measure(table, rule):
    cloud = Geometry.of(table.astype("float32"), k=15, share=0.8)
    fits = []
    for _ in range(3):
        subset = Subset.of(cloud, np.sort(rng.permutation(300)[:240]), 15)
        labels = rule(*subset.cloud.points.T).astype("int32")
        fits.append(SubsetFit.of(subset, labels[None]))
    return combine(fits)

"""

SCORE = Example(
    "Two round blobs lie side by side, and four simple rules stand in for the fit. Parting the "
    "blobs does well on every count. Keeping only their cores still predicts, but covers little. "
    "Random labels cover everything and predict nothing. Slicing through both blobs is wrong, yet "
    "scores nearly as well as parting them, which is why a score is never read alone.",
    _SCORING.replace("import starfold\n", "")
    + """\
rules = {
    "parted": lambda x, y: x > 0,
    "cores": lambda x, y: np.where(np.hypot(abs(x) - 4, y) < 1, x > 0, -1),
    "random": lambda x, y: rng.random(len(x)) > 0.5,
    "sliced": lambda x, y: y > 0,
}
print("       agreement coverage modularity score")
for name, rule in rules.items():
    parts = measure(blobs, rule)
    a, c, q, s = (each[0] for each in (*parts, parts.score))
    print(f"{name:6} {a:9.2f} {c:8.2f} {q:10.2f} {s:5.2f}")""",
)

GAP = Example(
    "Two blobs lie side by side, and a simple rule stands in for the fit: it cuts at the emptiest "
    "place near the middle, and finds no groups if even that is crowded. A same-value copy keeps "
    "the valley in the first column, so it scores as well as the table and leaves no gap. A "
    "single-peaked copy has the valley filled.",
    _SCORING
    + """\
def valley(x, y):
    counts, edges = np.histogram(x, bins=4, range=(-3, 3))
    if counts.min() > counts.max() / 4:
        return np.full(len(x), -1)
    return x > edges[counts.argmin()] + 0.75

score = measure(blobs, valley).score[0]
print(f"score on the table: {score:.2f}")
for family in ("gaussian_copula", "unimodal_copula"):
    copy = starfold.structureless_copy(blobs, family, random_state=0)
    print(f"gap over {family}: {score - measure(copy, valley).score[0]:.2f}")""",
)

_GRADING = """\
import numpy as np
from starfold.evidence.refits import grade

labels = np.array([0, 0, 0, 0, 1, 1, -1])
refits = np.array([
    [1, 1, 1, -2, 0, 0, -1],  # the same groups, under other numbers
    [0, 0, 1, 1, 2, 2, -1],   # splits group 0
    [0, 0, 0, 0, 0, 0, -1],   # merges the two groups
    [0, 0, 0, -1, 1, 1, 1],   # drops a row, and takes in the noise row
])
graded = grade(refits, labels)
"""
_SEVEN_ROWS = (
    "Seven rows form a group of four, a group of two and one noise row (-1). There are four "
    "refits, and -2 marks a row that a refit did not draw."
)

RECURRENCE = Example(
    f"{_SEVEN_ROWS} The split halves the first group's match, and the merge costs the smaller "
    "group more than the larger.",
    _GRADING
    + """\
for group, matches in enumerate(graded.jaccard.T):
    print(f"group {group}: {matches.round(2)} mean {matches.mean():.2f}")""",
)

SUPPORT = Example(
    f"{_SEVEN_ROWS} The split costs no support. The merge moves support from one group to the "
    "other, and leaves none unresolved. Only noise does that.",
    _GRADING
    + """\
print("own support", graded.own_support.round(2))
print("unresolved ", graded.unresolved.round(2))
print(f"means: {np.nanmean(graded.own_support):.2f} and {graded.unresolved.mean():.2f}")""",
)

CO_ASSOCIATION = Example(
    "Five rows form two groups, and there are five refits. The second swaps the group numbers, "
    "which changes nothing. The third moves the middle row across. The fourth did not draw the "
    "first row (-2), and the fifth calls the last one noise (-1).",
    """\
import starfold

labels = [0, 0, 0, 1, 1]
refits = [
    [0, 0, 0, 1, 1],
    [1, 1, 1, 0, 0],
    [0, 0, 1, 1, 1],
    [-2, 0, 0, 1, 1],
    [0, 0, 0, 1, -1],
]
pairs = starfold.co_association(refits, labels)
print(f"within   {pairs.within_association:.3f}")
print(f"between  {pairs.between_association:.3f}")
print(f"contrast {pairs.contrast:.3f}")""",
)

CONSENSUS_CUT = Example(
    "Nine rows form three groups. While one refit in four merges the last two groups, the cut "
    "returns the emitted partition. Once three in four do, the cut merges them too.",
    """\
import numpy as np
from starfold import Config
from starfold.evidence.consensus import check_consensus
from starfold.methods.search.space import DEFAULT

labels = np.array([0, 0, 0, 1, 1, 1, 2, 2, 2])
merged = np.array([0, 0, 0, 1, 1, 1, 1, 1, 1])
for merging in (1, 3):
    refits = np.array([merged] * merging + [labels] * (4 - merging))
    cut = check_consensus(refits, labels, DEFAULT, Config(), seed=0)
    print(f"{merging} of 4: cut {cut.labels}, agreement {cut.agreement:.2f}")""",
)

P_VALUE = Example(
    "Nineteen copies have statistics spread evenly from 0.01 to 0.19, and four tables are held "
    "against them. The narrow win and the wide one get the same p. One copy that reaches the "
    "table is enough to lose at the usual level.",
    """\
from starfold.evidence.calibration import summarise

copies = [step / 100 for step in range(1, 20)]
for statistic in (0.80, 0.20, 0.19, 0.10):
    test = summarise("unimodal_copula", "panel", statistic, copies, 19)
    print(f"table {statistic:.2f}: reached by {test.exceedances:2}, p = {test.p:.2f}")""",
)

RECOVERY = Example(
    "Eight rows are of two classes. One fit assigns them all and misplaces one. Another is right "
    "wherever it commits itself, but calls half the rows noise.",
    """\
import numpy as np
from starfold.indices.external import adjusted_rand

truth = np.array([0, 0, 0, 0, 1, 1, 1, 1])
for labels in np.array([[0, 0, 0, 1, 1, 1, 1, 1], [0, 0, -1, -1, -1, -1, 1, 1]]):
    kept = labels >= 0
    ari, coverage = adjusted_rand(labels[kept], truth[kept]), kept.mean()
    print(f"ARI {ari:.3f} x coverage {coverage:.2f} = {max(0, ari) * coverage:.3f}")""",
)

COVARIATE = Example(
    "Two groups of six rows are held against two columns. The plate is spread evenly over both "
    "groups, while every temperature in one is above every temperature in the other. That is the "
    "most that two groups can explain of a column with no ties.",
    """\
import numpy as np
from starfold.evidence.covariates import covariate

labels = np.repeat([0, 1], 6)
columns = {"plate": np.array(list("ab" * 6)), "temperature": 4000 + 50.0 * np.arange(12)}
for name, column in columns.items():
    print(f"{name}: {covariate(name, column, labels).strength:.2f}")""",
)

COPIES = Example(
    "The first column of this table has two peaks, and the second rises with it. Each family "
    "treats the trend and the valley between the peaks in its own way.",
    """\
import numpy as np
import starfold

rng = np.random.default_rng(0)
x = rng.normal(size=1000) + rng.choice([-3, 3], 1000)
table = np.column_stack([x, x + rng.normal(0, 2, 1000)])

def describe(name, values):
    trend = np.corrcoef(values.argsort(axis=0).argsort(axis=0).T)[0, 1]
    print(f"{name:22} rank correlation {trend:5.2f}, in the valley {sum(abs(values[:, 0]) < 1)}")

describe("table", table)
for family in ("unimodal_copula", "gaussian_copula", "independent_marginals"):
    describe(family, starfold.structureless_copy(table, family, random_state=0))""",
)
