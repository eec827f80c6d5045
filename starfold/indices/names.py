"""The indices of each family, in the order of the output's columns."""

from typing import Literal

IndexKind = Literal["external", "distance", "coords"]

NAMES: dict[IndexKind, tuple[str, ...]] = {
    "external": (
        *("ari", "ami", "homogeneity", "completeness", "v_measure", "fmi"),
        *("nmi", "mi", "ri", "jaccard", "precision", "recall"),
    ),
    "distance": ("silhouette", "dunn", "c_index", "gamma", "tau", "davies_bouldin"),
    "coords": (
        *("davies_bouldin", "calinski_harabasz", "pbm"),
        *("ball_hall", "xie_beni", "wemmert_gancarski"),
    ),
}
