"""Other clustering methods, which a benchmark can name without declaring them.

This file imports none of them. `docs/comparing.md` gives the source of each one's settings.
"""

from importlib.util import find_spec
from typing import Any

from starfold.base.errors import missing_extra

_HDBSCAN = "`min_samples` 10 and groups of at least 1% of the rows, or 15"
# Few of them repeat to the bit on another CPU.
_SHARED: dict[str, Any] = {"scaling": "by_table", "tolerances": {"recovery": 0.1}}

# As under [methods] in a suite.
_ENTRIES: dict[str, dict[str, Any]] = {
    "kmeans_told_k": {
        "function": "starfold.rivals.kmeans:cluster",
        "told_k": "n_clusters",
        "title": "k-means",
        "about": "The best of ten starts.",
    },
    "genie_told_k": {
        "estimator": "genieclust:Genie",
        "told_k": "n_clusters",
        "title": "Genie",
        "about": "Its default Gini threshold is 0.3.",
    },
    "kmeans_silhouette": {
        "function": "starfold.rivals.kmeans:by_silhouette",
        "title": "k-means by silhouette",
        "about": "21 values of k from 2 to 50, each judged on 2,000 rows. It cannot answer one "
        "group.",
    },
    "mixture_bic": {
        "function": "starfold.rivals.mixture:cluster",
        "title": "Gaussian mixture by BIC",
        "about": "Four kinds of covariance and 1 to 50 components, chosen on up to 3,000 rows and "
        "50 principal components. The search ends after three sizes without a gain.",
    },
    "leiden": {
        "function": "starfold.rivals.leiden:cluster",
        "title": "Leiden",
        "about": "igraph's, on up to 50 principal components. Its defaults are resolution 1 and an "
        "unweighted graph of 15 neighbours.",
    },
    "hdbscan": {
        "function": "starfold.rivals.hdbscan:cluster",
        "title": "HDBSCAN",
        "about": f"On up to 50 principal components. Its defaults here are {_HDBSCAN}.",
    },
    "umap_hdbscan": {
        "function": "starfold.rivals.umap_hdbscan:cluster",
        "title": "umap-learn with hdbscan",
        "about": "Its defaults are a layout for clustering, with 30 neighbours and `min_dist` 0, "
        f"and then HDBSCAN with {_HDBSCAN}.",
    },
    "evoc": {
        "function": "starfold.rivals.evoc:cluster",
        "title": "EVoC",
        "about": "With no more dimensions than the table has. It is made for embeddings and "
        "measures angles, so tables of few columns are outside its purpose.",
    },
    "astrolink": {
        "function": "starfold.rivals.astrolink:cluster",
        "title": "AstroLink",
        "about": "On up to 50 principal components, and by default at starfold's level: a 5% "
        "chance of a false cluster. Each row takes the smallest cluster that holds it.",
    },
    "isosplit": {
        "function": "starfold.rivals.isosplit:cluster",
        "title": "ISO-SPLIT",
        "about": "On up to 50 principal components. It has no settings.",
    },
}
RIVALS = {name: _SHARED | entry for name, entry in _ENTRIES.items()}

_LIBRARIES = {
    "genie_told_k": ["genieclust"],
    "leiden": ["igraph"],
    "hdbscan": ["hdbscan"],
    "umap_hdbscan": ["umap", "hdbscan"],
    "evoc": ["evoc"],
    "astrolink": ["astrolink"],
    "isosplit": ["isosplit6"],
}


def require_libraries(path: str | None) -> None:
    """If this function or estimator is a rival's, say how to install what it lacks."""
    for name, libraries in _LIBRARIES.items():
        for library in libraries if path in RIVALS[name].values() else []:
            if find_spec(library) is None:
                raise missing_extra(library, "rivals", f"the method {name}")
