"""Metrics of the search, and of the setting that it chose."""

from functools import partial

from starfold.catalogue import examples, references
from starfold.catalogue.types import Metric, count, three_bands, yes_no

_FRESH = (
    "The value is measured on fresh subsets that the search never saw, because the best of many "
    "trials owes part of its lead to luck."
)

# The score, or one of its three parts.
_score = partial(
    Metric, range="0 to 1", better="higher", example=examples.SCORE, references=(references.METHOD,)
)

METRICS = (
    Metric(
        key="search.gap",
        title="Fresh gap",
        question="How much higher does the setting score on the table than on its copies?",
        range="-1 to 1",
        better="higher",
        bands=three_bands(
            0.1,
            0.4,
            strong=("The table scores far above its copies.", "Go on to each group's status."),
            middling=("The table scores above its copies.", "Lean on the test of the borders."),
            weak=("Copies score about as well as the table.", "Take no support from the score."),
        ),
        explanation="A smooth cloud can be cut into pieces that are compact and that come back "
        "on every refit, so a high score alone shows little. The gap subtracts what the same "
        "setting scores on copies of the table that were built to hold no groups. What remains "
        "is owed to something that the table has and the copies lack. With no groups it is "
        f"near 0.\n\n{_FRESH} It is undefined when no copy was fitted.",
        example=examples.GAP,
        formula=r"\text{gap} = S(\text{table}) - \frac{1}{m} \sum_{j=1}^{m} S(\text{copy}_j)",
        notation="S is the score of one setting, and m is `n_null_rescore`.",
        misleads=(
            "A copy scores exactly 0 once the fit finds fewer than two groups in it. The largest "
            "gap therefore tends to fall wherever the copy collapsed, however poor that cut is. "
            "So by default it picks the layouts, and not the sizes of the groups.",
            "A gap is not a test: it has no error rate. The verdict rests on the borders.",
            "Anything that the copies lack widens it, a curved ridge as well as a group.",
        ),
        references=(references.GAP,),
    ),
    _score(
        key="search.score",
        title="Score",
        question="Does the setting give groups that repeat, cover the table and follow its links?",
        bands=three_bands(
            0.4,
            0.7,
            strong=("The groups are tidy and repeat.", "Check the borders: slices can too."),
            middling=("At least one part falls short.", "See which of the three parts is lowest."),
            weak=("The setting finds little that repeats.", "Do not build on these groups."),
        ),
        explanation="The setting is fitted on three random subsets of the rows. Three things are "
        "measured: whether one fit predicts another, how many rows they assign, and whether "
        "neighbouring rows end up together. Each alone is easy to satisfy with a useless "
        "partition, so the score is their geometric mean, which is 0 if any one is 0. No known "
        f"class enters it.\n\n{_FRESH}",
        formula=r"S = (\text{agreement} \times \text{coverage} \times \text{modularity})^{1/3}",
        notation="A fit that raises an error makes the score 0.",
        misleads=(
            "Tables without groups often reach the strong band. It takes the test of the borders "
            "to tell them apart.",
            "Two groups cannot score much above 0.79, since their modularity cannot pass 0.5.",
        ),
    ),
    _score(
        key="search.agreement",
        title="Prediction agreement",
        question="Does a fit on one subset predict how another fit groups rows it has not seen?",
        bands=three_bands(
            0.5,
            0.8,
            strong=("One fit predicts another well.", "Expect like groups in a like sample."),
            middling=("Fits differ on some borders or splits.", "See which groups recur."),
            weak=("One fit says little about another.", "Do not expect these groups again."),
        ),
        explanation="Take two subsets, and the rows that only the second holds. The first fit "
        "predicts each such row by a vote of its 15 nearest rows, in which noise votes too. The "
        "prediction is compared with what the second fit did, on the rows that both put in a "
        "group. The adjusted Rand index makes the comparison, so the groups' numbers do not "
        "matter and chance gives about 0.",
        formula=r"A = \frac{1}{6} \sum_{r \ne s} \max(0, \text{ARI}(\hat{y}_{r \to s}, y_s))",
        notation="r and s run over the three subsets, y is a fit's labels and ŷ their prediction. "
        "A pair counts 0 if either side has fewer than two groups on those rows.",
        misleads=(
            "It ignores noise, so a fit that keeps only two dense cores can reach 1. Read it with "
            "coverage.",
            "This is not the consensus agreement, which compares the refits with the final labels.",
        ),
        references=(references.RAND,),
    ),
    _score(
        key="search.coverage",
        title="Coverage",
        question="What share of unseen rows do both the prediction and the fit put in a group?",
        bands=three_bands(
            0.6,
            0.9,
            strong=(
                "A single fit groups nearly every row.",
                "Read the score as the whole table's.",
            ),
            middling=("A single fit leaves some rows out.", "Check the rows of low own support."),
            weak=("A single fit leaves many rows out.", "Read the score as that of dense cores."),
        ),
        explanation="Prediction agreement is measured only on rows that both sides assign. "
        "Coverage is the share of such rows, and keeps a setting from gaining agreement by "
        "declaring the hard rows noise.",
        formula=r"C = \frac{1}{6} \sum_{r \ne s} \frac{a_{rs}}{n_{rs}}",
        notation="n counts the rows in subset s but not in r, and a those of them that both the "
        "prediction from r and the fit on s assign.",
        misleads=("A clusterer that has no noise label, such as k-means, always has coverage 1.",),
    ),
    _score(
        key="search.modularity",
        title="Modularity",
        question="Do rows that are neighbours in the table's own columns share a group?",
        bands=three_bands(
            0.3,
            0.6,
            strong=("Few neighbour links cross a border.", "The groups follow the table itself."),
            middling=("Links cross, or groups are few.", "With two or three groups, accept it."),
            weak=("Many links cross, or one group rules.", "Look at the sizes and the map."),
        ),
        explanation="Link each row to its 15 nearest rows in the scaled columns. Modularity is the "
        "share of links that stay inside a group, less the share that would if the links were "
        "dealt at random. It is measured before any layout, so it catches groups that exist only "
        "because UMAP tore the table apart. One group that holds everything gives 0.",
        formula=r"Q = \max\left(0, \sum_{g} \left[\frac{e_g}{E} - "
        r"\left(\frac{v_g}{2E}\right)^2\right]\right)",
        notation="E counts the links, e those inside group g, and v the link ends in g. Noise rows "
        "keep their links and form no group. The metric is the mean over the subsets.",
        misleads=(
            "With K groups it cannot pass 1 - 1/K, and unequal sizes lower that ceiling. Two "
            "perfect groups are at best middling.",
            "Compact slices of a smooth cloud have high modularity too.",
        ),
    ),
    Metric(
        key="search.default_score",
        title="Score of the first trial",
        question="What does the libraries' default setting score on the fresh subsets?",
        range="0 to 1",
        explanation="Trial 0 is always scored again beside the finalists, as a yardstick.",
    ),
    Metric(
        key="search.default_gap",
        title="Gap of the first trial",
        question="What is the fresh gap of the libraries' default setting?",
        range="-1 to 1",
        explanation="Beside the fresh gap, it shows how much the search gained.",
    ),
    Metric(
        key="search.lead_over_default",
        title="Lead over the first trial",
        question="By how many standard errors does the chosen setting outscore the first trial?",
        range="any number",
        explanation="It compares fresh scores, and is 0 when trial 0 itself was chosen.",
        misleads=("The standard errors rest on three overlapping subsets, so they are rough.",),
    ),
    count("search.trials", "Trials", "How many layout settings did the search try?"),
    count("search.chosen_trial", "Chosen trial", "Which trial, from 0, had the largest fresh gap?"),
    count("search.failures", "Failed trials", "In how many trials did a fit raise an error?"),
    count("search.rows", "Rows searched", "On how many rows were settings scored?"),
    count(
        "search.fitted_rows", "Rows laid out", "From how many rows did the fits and refits draw?"
    ),
    yes_no("search.sampled", "Search on a sample", "Were settings scored on a seeded sample?"),
    yes_no("search.extended", "Fits extended", "Did the other rows follow their neighbours?"),
    yes_no("search.stopped_early", "Stopped early", "Did the search end for lack of gain?"),
    yes_no("search.budget_exhausted", "Budget used up", "Did the search use all its trials?"),
    yes_no(
        "neighbours.approximate",
        "Approximate neighbours",
        "Were nearest neighbours found by a seeded, approximate search?",
    ),
)
