"""What a run will cost, for the progress display and for a dry run."""

from starfold.base.config import N_FITS, Config
from starfold.methods import scoring
from starfold.methods.search import choice, consensus, trials
from starfold.methods.search.method import replayed_trials
from starfold.points.subsets import N_SUBSETS
from starfold.stability import calibration, refits

# Rough seconds on one core of a recent desktop CPU.
_FIT_PER_ROW = {"fast": 1.8e-6, "umap-learn": 8e-4}
_START_UP = 1.5
_CACHED_ROWS = 100_000  # a fit of this many rows takes twice as long for each


def _graph_seconds(rows: int, dimensions: int) -> float:
    """Finding each row's neighbours. Groups shorten the search, and this expects a few."""
    return rows * (2e-6 + dimensions * (2e-8 + 3e-11 * min(rows, 15_000)))


def stage_plan(
    rows: int, columns: int, config: Config, searched: bool = True
) -> dict[str, tuple[int, float]]:
    """For each stage, its number of tasks and the seconds that one takes."""
    sample, dimensions = min(rows, config.sample_rows), min(columns, config.max_dimensions)
    core = min(rows, config.fit_rows) if searched else rows
    scored = config.trial_rows(rows) if searched else sample
    fit, graph = _FIT_PER_ROW[config.engine], _graph_seconds(scored, dimensions)
    score = N_SUBSETS * scored * fit
    trial = score * (2 if config.search_family else 1)
    n_copies = config.n_null_max * len(config.null_families) if config.calibrate else 0
    per_copy = graph + replayed_trials(config) * trial
    if config.null_procedure == "panel":
        tested = min(sample, calibration.LEAST_ROWS)
        per_copy = _graph_seconds(tested, dimensions) + N_SUBSETS * tested * fit
    n_full, whole = (
        N_FITS // 2 if config.choice == "typical" else 1,
        core * fit * (1 + core / _CACHED_ROWS) + rows * 5e-8,
    )
    n_rescored = searched * choice.N_FINALISTS + 1
    n_sources = 1 + (config.n_null_rescore if config.search_family else 0)
    return {
        trials.STAGE: (
            searched * config.most_trials,
            trial + min(n_sources, 2) * graph / config.most_trials,
        ),
        scoring.STAGE: (n_rescored * n_sources, score + graph / n_rescored),
        consensus.STAGE: (searched * n_full, whole + _graph_seconds(rows, dimensions) / n_full),
        refits.STAGE: (config.n_refits, whole),
        calibration.STAGE: (n_copies + config.calibrate, per_copy),
    }


def estimate_cost(rows: int, columns: int, config: Config, jobs: int) -> tuple[float, int]:
    """Seconds and peak bytes, each good to a factor of two or so."""
    work = sum(count * each for count, each in stage_plan(rows, columns, config).values())
    dimensions, cells = min(columns, config.max_dimensions), rows * columns
    # The graph of all rows, the map and the levels; then reading, scaling and describing.
    work += _graph_seconds(rows, dimensions) + rows * (8e-6 + dimensions * 2e-7) + cells * 1.5e-7
    serial = _START_UP + rows * 8e-6 + cells * 3e-8 + columns * 1e-3
    consensus = 8 * min(rows, config.consensus_check_rows) ** 2
    shared = 300e6 + consensus + rows * (1000 + 25 * dimensions) + 36 * cells
    per_job = min(rows, 250_000) * (700 + 10 * dimensions)
    return serial + work / jobs, int(shared + jobs * per_job)
