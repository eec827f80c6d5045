"""Worked examples. They are text here; the site runs them."""

from starfold.catalogue.types import Example

_TWO_BLOBS = """\
import numpy as np
import starfold
from sklearn.cluster import DBSCAN, KMeans

rng = np.random.default_rng(0)
blobs = rng.normal(size=(300, 2)) + rng.choice([-4, 4], (300, 1)) * [1, 0]
"""

SCORE = Example(
    "Three clusterers are scored on two round blobs. Parting the blobs does well on every count. "
    "Keeping only their cores still predicts, but covers little. Cutting the blobs into six is "
    "wrong, yet still scores well, which is why a score is never read alone.",
    _TWO_BLOBS
    + """
parts = "agreement", "coverage", "modularity", "score"
clusterers = {"parted": KMeans(2), "cores": DBSCAN(0.6, min_samples=15), "sliced": KMeans(6)}
for name, clusterer in clusterers.items():
    metrics = starfold.validate(blobs, clusterer, starfold.Config(calibrate=False)).metrics
    print(f"{name:6}", *(f"{part} {metrics['search.' + part]:.2f}" for part in parts))""",
)

GAP = Example(
    "DBSCAN is scored on two round blobs, which are parted in the first column. A same-value copy "
    "keeps the valley in that column, so it scores about as well as the table and leaves no gap. "
    "A single-peaked copy has the valley filled.",
    _TWO_BLOBS
    + """
for family in ("gaussian_copula", "unimodal_copula"):
    config = starfold.Config(calibrate=False, gap_family=family)
    metrics = starfold.validate(blobs, DBSCAN(1.5), config).metrics
    print(f"{family}: score {metrics['search.score']:.2f}, gap {metrics['search.gap']:z.2f}")""",
)

_GRADING = """\
import numpy as np

labels = np.array([0, 0, 0, 0, 1, 1, -1])
refits = np.array([
    [1, 1, 1, -2, 0, 0, -1],  # the same groups, under other numbers
    [0, 0, 1, 1, 2, 2, -1],   # splits group 0
    [0, 0, 0, 0, 0, 0, -1],   # merges the two groups
    [0, 0, 0, -1, 1, 1, 1],   # drops a row, and takes in the noise row
])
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
for group in (0, 1):
    pairs = [((labels == group) & (r != -2), r == np.arange(3)[:, None]) for r in refits]
    matches = np.array([max((a & b).sum(1) / (a | b).sum(1)) for a, b in pairs])
    print(f"group {group}: {matches.round(2)} mean {matches.mean():.2f}")""",
)

SUPPORT = Example(
    f"{_SEVEN_ROWS} The split costs no support. The merge moves support from one group to the "
    "other, and leaves none unresolved. Only noise does that.",
    _GRADING
    + """\
mates = (refits[:, :, None] == refits[:, None]) & (refits[:, None] >= 0)  # refit, row, mate
votes = (mates / mates.sum(2, keepdims=True).clip(1)).sum(0) / (refits != -2).sum(0)[:, None]
print("own support", (votes * (labels == labels[:, None])).sum(1)[labels >= 0].round(2))
print("unresolved ", (1 - votes[:, labels >= 0].sum(1)).round(2))""",
)

CO_ASSOCIATION = Example(
    "Five rows form two groups, and there are five refits. The second swaps the group numbers, "
    "which changes nothing. The third moves the middle row across. The fourth did not draw the "
    "first row (-2), and the fifth calls the last one noise (-1).",
    """\
import starfold

refits = [[0, 0, 0, 1, 1], [1, 1, 1, 0, 0], [0, 0, 1, 1, 1], [-2, 0, 0, 1, 1], [0, 0, 0, 1, -1]]
pairs = starfold.co_association(refits, labels=[0, 0, 0, 1, 1])
print(f"within {pairs.within_association:.3f}, between {pairs.between_association:.3f}")
print(f"contrast {pairs.contrast:.3f}")""",
)

CONSENSUS_CUT = Example(
    "Nine rows form three groups. While one refit in four merges the last two groups, the cut "
    "returns the emitted partition. Once three in four do, the cut merges them too.",
    """\
import numpy as np
from scipy.cluster.hierarchy import fclusterdata
from sklearn.metrics import adjusted_rand_score

labels, merged = np.repeat([0, 1, 2], 3), np.repeat([0, 1, 1], 3)
for merging in (1, 3):
    refits = np.array([merged] * merging + [labels] * (4 - merging))
    cut = fclusterdata(refits.T, 0.5, "distance", metric="hamming", method="average") - 1
    print(f"{merging} of 4: cut {cut}, agreement {adjusted_rand_score(cut, labels):.2f}")""",
)

BORDER = Example(
    "Two round blobs move apart, and each time the table is cut halfway between them. The halves "
    "always differ, but only when the blobs are far enough apart do the rows thin out at the cut.",
    """\
import numpy as np
import starfold

cloud = np.random.default_rng(0).normal(size=(1000, 2))
for apart in (0, 2, 4, 6):
    table = cloud + np.outer(np.arange(1000) % 2 - 0.5, [apart, 0])
    found = starfold.audit(table, table[:, 0] > 0, starfold.Config(calibrate=False))
    border = found.borders.query(f"level == {found.level}").iloc[0]
    print(f"{apart} sigma: p = {border.p:.0e}, {border.status}")""",
)

P_VALUE = Example(
    "Nineteen copies have statistics spread evenly from 0.01 to 0.19, and four tables are held "
    "against them. The narrow win and the wide one get the same p. One copy that reaches the "
    "table is enough to double it.",
    """\
copies = [step / 100 for step in range(1, 20)]
for statistic in (0.80, 0.20, 0.19, 0.10):
    reached = sum(copy >= statistic for copy in copies)
    print(f"table {statistic:.2f}: reached by {reached:2}, p = {(reached + 1) / 20:.2f}")""",
)

RECOVERY = Example(
    "Eight rows are of two classes. One fit assigns them all and misplaces one. Another is right "
    "wherever it commits itself, but calls half the rows noise.",
    """\
import numpy as np
from sklearn.metrics import adjusted_rand_score

truth = np.array([0, 0, 0, 0, 1, 1, 1, 1])
for labels in np.array([[0, 0, 0, 1, 1, 1, 1, 1], [0, 0, -1, -1, -1, -1, 1, 1]]):
    kept = labels >= 0
    ari, coverage = adjusted_rand_score(labels[kept], truth[kept]), kept.mean()
    print(f"ARI {ari:.3f} x coverage {coverage:.2f} = {max(0, ari) * coverage:.3f}")""",
)

COVARIATE = Example(
    "Two groups of six rows are held against two columns. The plate is spread evenly over both "
    "groups, while every temperature in one is above every temperature in the other. That is the "
    "most that two groups can explain of a column with no ties.",
    """\
import numpy as np
from scipy.stats import chi2_contingency, kruskal

plates, temperatures = [[3, 3], [3, 3]], 4000 + 50.0 * np.arange(12).reshape(2, 6)
phi_square, chance = chi2_contingency(plates, correction=False).statistic / 12, 1 / 11
print(f"plate: {max(0, (phi_square - chance) / (1 - chance)):.2f}")
print(f"temperature: {(kruskal(*temperatures).statistic - 1) / (12 - 2):.2f}")""",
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

families = "unimodal_copula", "gaussian_copula", "independent_marginals"
copies = {family: starfold.structureless_copy(table, family) for family in families}
for name, values in {"table": table, **copies}.items():
    trend = np.corrcoef(values.argsort(axis=0).argsort(axis=0).T)[0, 1]
    print(f"{name:22} rank correlation {trend:5.2f}, mid-valley {sum(abs(values[:, 0]) < 1)}")""",
)
