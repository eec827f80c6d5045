"""Where the indices are defined."""

from starfold.catalogue.types import Reference

NECOM = Reference("The manual of necom eval partition. github.com/wang-q/necom.")
AMI = Reference(
    "Vinh, Epps and Bailey (2010). Information theoretic measures for clusterings comparison: "
    "variants, properties, normalization and correction for chance. JMLR 11."
)
V_MEASURE = Reference(
    "Rosenberg, A. and Hirschberg, J. (2007). V-Measure: a conditional entropy-based external "
    "cluster evaluation measure."
)
FOWLKES_MALLOWS = Reference(
    "Fowlkes, E. B. and Mallows, C. L. (1983). A method for comparing two hierarchical "
    "clusterings. Journal of the American Statistical Association.",
    "10.1080/01621459.1983.10478008",
)
SILHOUETTE = Reference(
    "Rousseeuw, P. J. (1987). Silhouettes: a graphical aid to the interpretation and validation "
    "of cluster analysis. Journal of Computational and Applied Mathematics 20, 53-65."
)
DAVIES_BOULDIN = Reference(
    "Davies, D. L. and Bouldin, D. W. (1979). A cluster separation measure. IEEE Transactions on "
    "Pattern Analysis and Machine Intelligence 1(2), 224-227."
)
CALINSKI_HARABASZ = Reference(
    "Calinski, T. and Harabasz, J. (1974). A dendrite method for cluster analysis. "
    "Communications in Statistics.",
    "10.1080/03610927408827101",
)
