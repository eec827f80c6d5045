"""Metrics of the table, of the emitted groups, and of columns that the method never read."""

from functools import partial

from starfold.catalogue import examples, references
from starfold.catalogue.types import Metric, count

_count_interval = partial(
    Metric,
    kind="count",
    explanation="Each refit finds its own number of groups. The count interval runs from the 5th "
    "percentile of those numbers, rounded down, to the 95th, rounded up. A narrow interval means "
    "that the count does not hang on which rows happened to be in the table.",
    formula=r"\lfloor Q_{0.05}(K) \rfloor \text{ to } \lceil Q_{0.95}(K) \rceil",
    notation="K holds the number of groups in each refit, and Q is a quantile.",
    misleads=(
        "It is no confidence interval for the true number of groups: every refit uses the same "
        "settings, and others may steadily find another count.",
        "A refit sees fewer rows, so it can lose a group that is near the smallest size allowed.",
    ),
)

METRICS = (
    Metric(
        key="groups.count",
        title="Groups",
        question="How many groups does the emitted partition have, noise aside?",
        kind="count",
        explanation="The count is a result, unless `n_groups` set it. Groups are numbered from 0, "
        "the largest first unless the numbers are your own, and noise is labelled -1.",
        misleads=(
            "A clusterer returns groups from a table that has none. Read the verdict first.",
            "Groups often nest, so a coarser and a finer count can both be right.",
        ),
        references=(references.HDBSCAN,),
    ),
    _count_interval(
        key="groups.count_low",
        title="Count interval, lower end",
        question="How few groups do the refits find?",
    ),
    _count_interval(
        key="groups.count_high",
        title="Count interval, upper end",
        question="How many groups do the refits find, at most?",
    ),
    Metric(
        key="groups.noise_share",
        title="Noise",
        question="What share of the rows used belongs to no group?",
        range="0 to 1",
        kind="share",
        explanation="By default only far outliers are noise, and a row between two groups joins "
        'one of them. With `choice="gap"`, every row that HDBSCAN finds in no dense region is '
        "noise. Rows that were left out are not noise.",
        misleads=(
            "Noise does not mean bad data, and noise rows are not a group of their own.",
            "Less noise is not better in itself: k-means has none, even on a smooth cloud.",
        ),
        references=(references.HDBSCAN,),
    ),
    Metric(
        key="truth.recovery",
        title="Recovery",
        question="How well do the groups match the known classes, with noise counted against them?",
        reading="The groups get {percent} of the way from chance to the known classes.",
        range="0 to 1",
        better="higher",
        explanation="Known classes are given with `--truth`, and no stage of the method reads "
        "them. Recovery compares them with the finished partition by the adjusted Rand index on "
        "the assigned rows, then multiplies by the share of rows assigned, so that a fit cannot "
        "look good by calling every hard row noise. Chance gives about 0, and a perfect match 1.",
        example=examples.RECOVERY,
        formula=r"\text{recovery} = \max(0, \text{ARI}) \times \text{coverage}",
        notation="Both factors use only the rows whose class is known.",
        misleads=(
            "Classes need not be groups. A table can have firm groups that ignore its classes, "
            "and classes that are slices of one cloud.",
            "Large classes weigh most, since the index counts pairs of rows.",
        ),
        references=(references.RAND,),
    ),
    Metric(
        key="truth.best_recovery",
        title="Recovery at the best level",
        question="How well does the best of the levels match the known classes?",
        range="0 to 1",
        better="higher",
        explanation="The largest recovery among the run's levels.",
        misleads=("The classes pick the level, so this is more than a user without them gets.",),
    ),
    Metric(
        key="truth.coverage",
        title="Coverage of the known rows",
        question="What share of the rows with a known class is in a group?",
        range="0 to 1",
        better="higher",
        kind="share",
        explanation="This is the second factor of recovery, and so its ceiling.",
    ),
    Metric(
        key="covariates.strongest",
        title="Strongest covariate",
        question="How closely do the groups follow a column that was not a feature?",
        range="0 to 1",
        explanation="Columns named with `--against`, such as batch, signal-to-noise or "
        "temperature, take no part in the fit. Each gets a strength, from 0 when the groups say "
        "nothing about it to 1 when they go together perfectly. This metric is the largest.\n\n"
        "For a column of numbers, the strength is the share of its ranks' variance that lies "
        "between the groups. For categories it is Cramér's V squared. Both are corrected for "
        "chance, and leave out noise and rows that lack a value.",
        example=examples.COVARIATE,
        misleads=(
            "A high strength does not tell an artefact from a cause. That is yours to judge.",
            "One small group that is all from one batch barely moves the strength.",
        ),
    ),
    count("table.rows", "Rows used", "How many input rows were used, repeats included?"),
    count(
        "table.distinct_rows",
        "Distinct rows",
        "How many different rows did the method fit?",
        "The method sees them in an order that the file's order cannot change.",
    ),
    count(
        "table.repeated_rows",
        "Repeated rows",
        "How many rows repeat another row in every feature?",
        "A repeat takes the result of the row that it repeats. It adds to the "
        "density there only if the columns have so few values that rows coincide by chance.",
    ),
    count(
        "table.columns",
        "Feature columns",
        "How many columns did the method read?",
        "Ids, errors, known classes, free text and constant columns are not features.",
    ),
    count(
        "table.components",
        "Components used",
        "In how many principal components was a wide table measured?",
        "A table with more columns than `max_dimensions` is measured in that many "
        "leading components of its scaled rows. A narrower table has no such metric.",
    ),
    Metric(
        key="table.variance_kept",
        title="Variance kept",
        question="What share of a wide table's scaled variance do its components hold?",
        range="0 to 1",
        kind="share",
        explanation="The rest lies in directions along which the table varies least, and plays no "
        "part in the groups or their borders.",
        misleads=(
            "A low share is no fault: in a wide table most of the variance is often noise.",
            "A group that differs only in the directions left out is missed. Raise "
            "`max_dimensions` to look for one.",
        ),
    ),
    count(
        "table.rows_nonfinite",
        "Rows too blank to use",
        "How many rows were left out for their blank, masked or infinite features?",
        "A row needs half as many features as the median row has, or all with "
        "`--drop-blanks`. `labels.csv` gives each other row's reason and no group.",
    ),
    count("table.rows_filtered", "Rows filtered out", "How many rows did your own cut leave out?"),
)
