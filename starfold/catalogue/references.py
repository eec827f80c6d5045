"""The works that the method rests on, and those that define the indices."""

from starfold.catalogue.types import Reference

METHOD = Reference(
    "Neitzel, A. W. Starfold: the design of the method. github.com/AndreasWNeitzel/Starfold."
)
PAPER = Reference(
    "Neitzel, Campante, Bossini and Miglio (2025). A&A 695, A243.", "10.1051/0004-6361/202451718"
)
UMAP = Reference(
    "McInnes, L., Healy, J. and Melville, J. (2018). UMAP: Uniform Manifold Approximation and "
    "Projection for Dimension Reduction. arXiv:1802.03426."
)
HDBSCAN = Reference(
    "Campello, R. J. G. B., Moulavi, D. and Sander, J. (2013). Density-based clustering based on "
    "hierarchical density estimates. Advances in Knowledge Discovery and Data Mining, 160-172.",
    "10.1007/978-3-642-37456-2_14",
)
OPTUNA = Reference(
    "Akiba, T., Sano, S., Yanase, T., Ohta, T. and Koyama, M. (2019). Optuna: a next-generation "
    "hyperparameter optimization framework. Proceedings of the 25th ACM SIGKDD Conference, "
    "2623-2631."
)
GAP = Reference(
    "Tibshirani, R., Walther, G. and Hastie, T. (2001). Estimating the number of clusters in a "
    "data set via the gap statistic.",
    "10.1111/1467-9868.00293",
)
DATA_SPLITTING = Reference(
    "Cox, D. R. (1975). A note on data-splitting for the evaluation of significance levels. "
    "Biometrika 62, 441-444.",
    "10.1093/biomet/62.2.441",
)
RAND = Reference("Hubert, L. and Arabie, P. (1985). Comparing partitions.", "10.1007/BF01908075")
CLUSTERBOOT = Reference("Hennig, C. The help page of clusterboot, in the R package fpc.")
EVIDENCE_ACCUMULATION = Reference(
    "Fred, A. L. N. and Jain, A. K. (2005). Combining multiple clusterings using evidence "
    "accumulation.",
    "10.1109/TPAMI.2005.113",
)
CONSENSUS = Reference(
    "Monti, S., Tamayo, P., Mesirov, J. and Golub, T. (2003). Consensus clustering.",
    "10.1023/A:1023949509487",
)
MONTE_CARLO = Reference(
    "Phipson, B. and Smyth, G. K. (2010). Permutation p-values should never be zero. Statistical "
    "Applications in Genetics and Molecular Biology 9(1)."
)
CLOPPER_PEARSON = Reference(
    "Clopper, C. J. and Pearson, E. S. (1934). The use of confidence or fiducial limits "
    "illustrated in the case of the binomial. Biometrika 26(4), 404-413."
)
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
