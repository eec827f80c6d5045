"""From a run and a second table to the record of their comparison."""

import numpy as np

from starfold.base.arrays import NOISE, Array, Ints, majority_homes
from starfold.base.workers import Dispatcher
from starfold.record.provenance import versions
from starfold.record.replication import GroupAgain, ReplicationRecord, kept_features
from starfold.record.schema import Run
from starfold.replication.borders import borders_again, retest, statuses
from starfold.replication.changes import share_changes
from starfold.replication.descriptions import describe_new
from starfold.replication.design import excess_p
from starfold.replication.measurements import find_shifts
from starfold.replication.novelty import find_candidates
from starfold.replication.samples import Rows, place
from starfold.replication.sides import Question, choose_sides
from starfold.tables.second import SecondTable

_STRAYS = 0.02  # of the rows that a group should have, which count as none


def replicate_run(
    run: Run, table: SecondTable, question: Question, dispatcher: Dispatcher
) -> tuple[ReplicationRecord, dict[str, Array]]:
    record, count, alpha = run.record, len(run.record.groups), run.record.config.alpha
    samples = place(run, table)
    old, new = samples.old, samples.new
    comparison, design, of_samples = choose_sides(run, table, samples, question)
    # Each of these has the run's input rows, and then the new ones.
    labels = np.r_[old.spread(old.votes.labels), new.spread(new.votes.labels)]
    winners = np.r_[old.spread(old.votes.winners), new.spread(new.votes.winners)]

    candidates = find_candidates(samples, of_samples, alpha)
    tested = retest(samples, dispatcher, candidates.labels, count)
    novel, novel_p = candidates.proven(tested.joined, np.bincount(new.row_of + 1)[1:], alpha)
    new_labels = new.spread(novel).clip(NOISE)
    new_groups, markers, profiles = describe_new(table, new, novel, novel_p)

    borders = borders_again(record, samples, tested)
    judged = statuses(record, tested, borders, _gone(old, new, count, alpha))
    others = np.where(np.r_[np.zeros(len(old.row_of), bool), new_labels >= 0], NOISE, winners)
    # The rows of a unit that the run never saw are more often unlike its own, for that alone.
    shares = share_changes(design, others if design.has_units else labels, count).tolist()
    sizes = _sizes(samples.predicted, count).tolist()
    groups = [GroupAgain(at, *status, sizes[at], *shares[at]) for at, status in enumerate(judged)]

    shifts, left_out, lacks_genes = find_shifts(
        run, table, design, winners, others, not question.by
    )
    kept = len(kept_features(run.arrays)[0])
    is_sampled = table.measured and not question.by and kept < np.sum(old.row_of >= 0)
    rose, fell = (shifts.common(sign, _sizes(winners, count), alpha) for sign in (1, -1))
    rows, unlike = np.count_nonzero(new.row_of >= 0), new.spread(~new.votes.inside) > 0
    found = ReplicationRecord(
        run=record.table.name,
        run_checksum=record.table.checksum,
        table=table.name,
        alpha=alpha,
        rows=int(rows),
        rows_unlike=int(unlike.sum()),
        rows_fitted=int(np.count_nonzero(new.spread(samples.fresh) == 0)),
        comparison=comparison,
        moved=bool(rose or fell or 2 * np.count_nonzero(unlike | (new_labels >= 0)) > rows),
        rose=rose,
        fell=fell,
        groups=groups,
        borders=borders,
        new_groups=new_groups,
        nearest=majority_homes(novel, new.votes.winners).tolist(),
        markers=markers,
        profiles=profiles,
        unproven_groups=len(set(tested.joined.tolist()) - {NOISE}) - len(new_groups),
        shifts_tested=len(shifts.p),
        shifts_found=int(np.count_nonzero(shifts.p <= alpha)),
        shifts=shifts.strongest(design.has_units),
        rows_kept=kept if is_sampled else None,
        columns_left_out=left_out,
        genes_left_out=lacks_genes,
        versions=versions(record.config),
    )
    arrays = {f"shifts.{name}": getattr(shifts, name) for name in shifts._fields[:-1]}
    return found, arrays | {
        "ids": table.ids,
        "labels": samples.predicted,
        "new_labels": new_labels,
        "map": candidates.map,
        "map.old": old.votes.labels[candidates.old],
        "map.new": np.where(novel >= 0, count + novel, new.votes.labels)[candidates.new],
    }


def _sizes(labels: Ints, count: int) -> Ints:
    return np.bincount(labels[labels >= 0], minlength=count)


def _gone(old: Rows, new: Rows, count: int, alpha: float) -> Array:
    """The groups that should have new rows, by Fisher's exact test, and have next to none."""
    before, after = (_sizes(each.spread(each.votes.labels), count) for each in (old, new))
    old_rows, new_rows = (int(np.count_nonzero(each.row_of >= 0)) for each in (old, new))
    is_fewer = count * excess_p(after, before, new_rows, old_rows) <= alpha
    return np.asarray(is_fewer & (after * old_rows <= _STRAYS * before * new_rows))
