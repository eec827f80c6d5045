"""What the distance and the coordinate indices say alike."""

STORY = (
    "Nine points on a line lie in three clumps. One partition finds them, one moves a point to "
    "the next clump, one merges two clumps, and one takes no notice of them."
)
ROUND_CLUSTERS = (
    "It favours round clusters: long or curved ones score badly even when they are real."
)
ZERO_IS_NOT_BEST = "One cluster, or only singletons, scores 0, which is not a good score."
DAVIES_BOULDIN = r"\text{DB} = \frac{1}{K} \sum_i \max_{j \neq i} \frac{s_i + s_j}{d(c_i, c_j)}"
SHARED_CENTRE = (
    "It is 0 for one cluster. Where two centres coincide, their ratio is 1e10, or 0 if neither "
    "cluster has any scatter."
)


def script(target: str) -> str:
    return f"""\
import numpy as np
import starfold

x = np.array([0, 1, 2, 6, 7, 9, 15, 16, 19])
partitions = {{
    "clumps": "000111222",
    "one moved": "001111222",
    "merged": "000000222",
    "unrelated": "012210120",
}}
for name, labels in partitions.items():
    indices = starfold.evaluate(list(labels), {target})
    print(f"{{name:10}} {{indices['INDEX']:8.3f}}")"""
