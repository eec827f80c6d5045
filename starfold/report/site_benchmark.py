"""A benchmark's page and its CSV file."""

import csv
import io
from collections import defaultdict
from typing import NamedTuple

import numpy as np
from scipy.stats import rankdata

from starfold.record.benchmark import BenchmarkRecord, Cell
from starfold.report.ranking import Results
from starfold.report.ranking_charts import ranking_charts
from starfold.report.ranking_table import ranking_notes
from starfold.report.site_content import Entry, PublishedBenchmark
from starfold.rivals import RIVALS

CSV_COLUMNS = (
    *("table", "method", "seed", "status", "recovery", "ari", "ami", "groups", "seconds"),
    *("peak_mb", "cpu_seconds", "best_recovery", "verdict", "rare_f1"),
)
TIE = 0.005  # recoveries this close print alike


class Duel(NamedTuple):
    rival: str
    wins: int
    ties: int
    losses: int
    p: float
    better: str | None  # the method that is, if the tests tell them apart


class Loss(NamedTuple):
    table: str
    own: float
    winner: str
    best: float


class BenchmarkPage(Results):
    def __init__(self, published: PublishedBenchmark) -> None:
        super().__init__(published.record)
        self.name, self.history = published.history.name, published.history
        self.evidence = published.evidence
        self.charts = {part: ranking_charts(part) for part in self.parts}
        self.notes = {part: ranking_notes(part) for part in self.parts}
        self.told = {name for name, method in self.record.methods.items() if method.told_k}
        self.unscored = [name for name, table in self.record.tables.items() if not table.classes]
        self.failed = [cell for cell in self.record.cells if cell.status == "failed"]

    @property
    def by_suite(self) -> dict[str, list[str]]:
        """Every scored table, under its suite and its kind."""
        headed = defaultdict(list)
        for part in self.parts:
            for name in part.scored:
                words = self.record.tables[name].suite or "others" * bool(self.suites), part.kind
                headed[", ".join(filter(None, words))].append(name)
        return headed

    def hundredths(self, field: str, table: str) -> list[dict[str, int]]:
        """Each method's score, with its verdict and then without."""
        return [
            {name: round(100 * (reading.mean(field, name, [table]) or 0)) for name in self.scores}
            for reading in (self, self.labels_alone)
        ]

    def failures(self, method: str, tables: list[str]) -> int:
        return sum(cell.status == "failed" for cell in self.of(method, tables))

    def reports(self, table: str, method: str) -> list[Entry]:
        places = (cell.place for cell in self.cells[table, method])
        return [self.evidence[place] for place in places if place in self.evidence]

    def peak_mb(self, method: str) -> float:
        return max(cell.peak_mb for cell in self.of(method, list(self.record.tables)))

    def found(self, table: str, method: str) -> tuple[str, bool]:
        """The groups that it claims, at each seed, and whether it ever claims any."""
        cells = self.cells[table, method]
        return ", ".join(dict.fromkeys(map(_claimed, cells))), any(c.claims_groups for c in cells)

    def focus(self, part: Results) -> str:
        """The site's author's method: the first that is not a library's, or else starfold.

        Of a sweep, it is the best setting.
        """

        def precedence(name: str) -> tuple[bool, bool]:
            stated = self.record.methods[name].stated
            is_stock = str(stated.get("estimator")).startswith("sklearn.")
            return is_stock or name.partition("@")[0] in RIVALS, "config" in stated

        first = min(self.record.methods, key=precedence)
        return next((name for name in self._family(first) if name in part.hindsight), first)

    def _family(self, method: str) -> list[str]:
        return next((names for names in self.sweeps.values() if method in names), [method])

    def _opponents(self, part: Results) -> list[str]:
        return [name for name in part.methods if name not in self._family(self.focus(part))]

    def duels(self, part: Results) -> list[Duel]:
        if part.ranked is None:
            return []
        own, duels = self.focus(part), []
        for rival in self._opponents(part):
            leads = part.scores[own] - part.scores[rival]
            wins, losses = int((leads > TIE).sum()), int((leads < -TIE).sum())
            untied = leads[leads != 0]
            ahead = own if np.sign(untied) @ rankdata(np.abs(untied)) > 0 else rival
            better = ahead if part.ranked.differ(own, rival) else None
            p = part.ranked.pair_p[own, rival]
            duels.append(Duel(rival, wins, len(leads) - wins - losses, losses, p, better))
        return duels

    def losses(self, part: Results) -> list[Loss]:
        """The tables on which another method beats the one in focus, by the most first."""
        found, opponents = [], self._opponents(part)
        for at, own in enumerate(part.scores[self.focus(part)] if opponents else []):
            winner = opponents[int(np.argmax([part.scores[name][at] for name in opponents]))]
            if (best := part.scores[winner][at]) - own > TIE:
                found.append(Loss(part.scored[at], own, winner, best))
        return sorted(found, key=lambda loss: loss.own - loss.best)


def _claimed(cell: Cell) -> str:
    return "✗" if cell.status == "failed" else str(cell.groups) if cell.claims_groups else "-"


def as_csv(record: BenchmarkRecord) -> str:
    """It holds no free text, so no cell can be taken for a formula."""
    file = io.StringIO()
    rows = ([getattr(cell, column) for column in CSV_COLUMNS] for cell in record.cells)
    csv.writer(file, lineterminator="\n").writerows([CSV_COLUMNS, *rows])
    return file.getvalue().removesuffix("\n")
