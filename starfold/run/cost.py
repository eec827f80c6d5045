"""What a run will cost, for the progress display and for a dry run."""

from starfold.base.config import Config
from starfold.evidence import calibration, refits
from starfold.methods import scoring
from starfold.methods.search import choice, full_fit, space, trials
from starfold.methods.search.method import replayed_trials
from starfold.samples.sample import N_SUBSETS

# Rough seconds on one core of a recent desktop CPU.
_FIT_PER_ROW = {"fast": 1.5e-6, "umap-learn": 8e-4}
_START_UP = 1.5
_CACHED_ROWS = 500_000  # a fit of this many rows takes twice as long for each


def _graph_seconds(rows: int, columns: int) -> float:
    """Drawing a table, scaling it and finding its neighbours, which is most of a wide run."""
    per_cell = 7e-8 + 3.5e-11 * (min(rows, 30_000) + min(rows, columns))
    return rows * (3e-6 + columns * per_cell)


def stage_plan(
    rows: int, columns: int, config: Config, searched: bool = True
) -> dict[str, tuple[int, float]]:
    """For each stage, its number of tasks and the seconds that one takes."""
    sample = min(rows, config.sample_rows)
    fit, graph = _FIT_PER_ROW[config.engine], _graph_seconds(sample, columns)
    score = N_SUBSETS * sample * fit
    trial = score * (2 if config.search_family else 1)
    n_copies = config.n_null_max * len(config.null_families) if config.calibrate else 0
    by_panel = config.null_procedure == "panel"
    per_copy = len(space.PANEL) * score if by_panel else replayed_trials(config) * trial
    n_full, whole = full_fit.N_FITS, rows * fit * (1 + rows / _CACHED_ROWS)
    n_rescored = searched * choice.N_BEST[config.choice] + 1
    n_sources = 1 + (config.n_null_rescore if config.search_family else 0)
    return {
        trials.STAGE: (
            searched * config.n_trials,
            trial + min(n_sources, 2) * graph / config.n_trials,
        ),
        scoring.STAGE: (n_rescored * n_sources, score + graph / n_rescored),
        full_fit.STAGE: (searched * n_full, whole + _graph_seconds(rows, columns) / n_full),
        refits.STAGE: (config.n_refits, whole),
        calibration.STAGE: (n_copies + config.calibrate, graph + per_copy),
    }


def estimate_cost(rows: int, columns: int, config: Config, jobs: int) -> tuple[float, int]:
    """Seconds and peak bytes, each good to a factor of two or so."""
    work = sum(count * each for count, each in stage_plan(rows, columns, config).values())
    sample_cells = min(rows, config.sample_rows) * columns
    consensus = 8 * min(rows, config.consensus_check_rows) ** 2
    shared = 280e6 + consensus + rows * (1000 + 55 * columns) + 40 * columns * min(columns, rows)
    per_job = rows * 900 + 50 * sample_cells
    return _START_UP + work / jobs, int(shared + jobs * per_job)
