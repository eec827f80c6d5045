"""Every flag: a condition on a run's metrics, with its meaning and what to do about it."""

from dataclasses import dataclass
from typing import Literal

from starfold.base.config import Config
from starfold.catalogue.rules import Values, holds


@dataclass(frozen=True)
class Flag:
    name: str
    level: Literal["warning", "note"]  # a warning limits what may be claimed
    rule: str  # on a run's metrics
    meaning: str
    advice: str
    # Advice about "groups" presumes that they are supported; the "verdict" gives its own.
    about: Literal["run", "groups", "verdict"] = "run"


_FLAGS = (
    Flag(
        "no_groups",
        "warning",
        "groups.count = 0",
        "Every row is noise: the fit found no group.",
        "If you expected groups, check which columns were used and how they were scaled.",
        about="verdict",
    ),
    Flag(
        "no_structure_supported",
        "warning",
        "levels.coarsest = 1",
        "The test found no sign that the groups are more than parts of one population.",
        "Treat the groups as slices of one population, however well they recur. This does not "
        "show that there are none: more rows or more telling columns may reveal some.",
        about="verdict",
    ),
    Flag(
        "null_not_run",
        "note",
        "calibration.enabled = 0",
        "Calibration was off, so the table was not compared with structureless copies.",
        "Nothing to do: the verdict rests on the borders.",
        about="verdict",
    ),
    Flag(
        "groups_follow_covariate",
        "warning",
        "covariates.strongest > 0.5",
        "The groups closely follow a column that was not a feature.",
        "If that column is a nuisance, such as batch or signal-to-noise, correct for it and run "
        "again. If it is a cause that you expected, this is independent evidence for the groups.",
        about="groups",
    ),
    Flag(
        "high_unresolved_mass",
        "warning",
        "refits.unresolved_mass > 0.5",
        "The refits tie most of the table to none of the groups.",
        "Describe the groups as dense cores, not as a division of the whole table.",
        about="groups",
    ),
    Flag(
        "count_unstable",
        "warning",
        "refits.same_count_share < 0.5",
        "Most refits found a different number of groups.",
        "Quote the count with its interval.",
        about="groups",
    ),
    Flag(
        "consensus_disagrees",
        "warning",
        "consensus.agreement < 0.5 and groups.count > 1",
        "Grouping the rows by how often refits put them together gives a different partition.",
        "Read the contrast first. If it is high, the groups hold and the difference lies in the "
        "noise or the cut. If it is low, see in the heat map which groups merge or split.",
        about="groups",
    ),
    Flag(
        "refit_failures",
        "warning",
        "refits.failures > 0",
        "Some refits raised an error, and each of those counts as all noise.",
        "Read recurrence and support as too low. Check that the clusterer can fit a subset.",
    ),
    Flag(
        "search_trial_failures",
        "warning",
        "search.failures > 0",
        "Some fits in the search raised an error and scored zero.",
        "A few do no harm. If there are many, the search saw only part of its range.",
    ),
    Flag(
        "rows_rejected_nonfinite",
        "warning",
        "table.rows_nonfinite > 0",
        "Some rows took no part, as too many features were blank or not finite.",
        "Check that those rows are not a population of their own. If one column costs most of "
        "them, run again without it.",
    ),
    Flag(
        "selected_is_default",
        "note",
        "search.chosen_trial = 0",
        "The search chose its first trial, which is the libraries' default setting.",
        "Nothing to do: no other setting did better on this table.",
    ),
    Flag(
        "default_within_noise",
        "note",
        "search.chosen_trial > 0 "
        "and search.lead_over_default ≥ -2 and search.lead_over_default ≤ 2",
        "The chosen setting and the first trial score the same, within their sampling error.",
        "Read nothing into the chosen setting: others serve as well.",
    ),
    Flag(
        "search_stopped_early",
        "note",
        "search.stopped_early = 1",
        "The search ended because further trials had stopped gaining.",
        "Nothing to do.",
    ),
    Flag(
        "search_budget_exhausted",
        "note",
        # The default search is too short to stall, so it always uses every trial.
        f"search.budget_exhausted = 1 and search.trials > {Config().most_trials}",
        "A long search used all of its trials before it had stopped gaining.",
        "To let it go on for longer, raise `n_trials`.",
    ),
    Flag(
        "consensus_subsampled",
        "note",
        "consensus.subsampled = 1",
        "The consensus cut used a seeded subset of the rows, to fit its memory budget.",
        "Very small groups may be missing from the cut. Raise `consensus_budget_bytes` to use "
        "more rows.",
    ),
)

FLAGS = {flag.name: flag for flag in _FLAGS}


def raised_flags(metrics: Values) -> list[str]:
    """The names of the flags that these metrics raise, the weightiest first."""
    return [flag.name for flag in _FLAGS if holds(flag.rule, metrics)]
