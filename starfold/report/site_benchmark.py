"""A benchmark's page and its CSV file."""

import csv
import io
from functools import cached_property
from typing import NamedTuple

import numpy as np

from starfold.record.benchmark import BenchmarkRecord, Cell
from starfold.report import site_charts
from starfold.report.drawing import Figure
from starfold.report.ranking import Results
from starfold.report.site_content import Entry, PublishedBenchmark

CSV_COLUMNS = (
    *("table", "method", "seed", "status", "recovery", "ari", "ami", "groups", "seconds"),
    *("peak_mb", "cpu_seconds", "best_recovery", "verdict"),
)
TIE = 0.005  # recoveries this close print alike


class Duel(NamedTuple):
    rival: str
    wins: int
    ties: int
    losses: int
    p: float
    outcome: str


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
        self.ranked = self.ranking()
        standings = self.ranked.standings if self.ranked else []
        self.methods = [each.method for each in standings] or list(self.record.methods)
        self.titles = {name: method.title for name, method in self.record.methods.items()}
        self.told = {name for name, method in self.record.methods.items() if method.told_k}
        self.unscored = [name for name, table in self.record.tables.items() if not table.classes]
        self.failed = [cell for cell in self.record.cells if cell.status == "failed"]
        # The site is starfold's, so it is starfold's losses that must be shown.
        self.focus = "starfold" if "starfold" in self.methods else self.methods[0]
        self.scores = {
            table: {name: self.mean("recovery", name, [table]) or 0.0 for name in self.methods}
            for table in self.scored
        }

    @property
    def by_suite(self) -> dict[str, list[str]]:
        """Every scored table, with those of no suite last."""
        loose = [name for name in self.scored if not self.record.tables[name].suite]
        return self.suites | ({"": loose} if loose else {})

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

    @cached_property
    def duels(self) -> list[Duel]:
        if self.ranked is None:
            return []
        duels = []
        for rival in (name for name in self.methods if name != self.focus):
            leads = np.array([row[self.focus] - row[rival] for row in self.scores.values()])
            wins, losses = int((leads > TIE).sum()), int((leads < -TIE).sum())
            outcome = "not told apart"
            if self.ranked.differ(self.focus, rival):
                signed_ranks = np.sign(leads) @ np.argsort(np.argsort(np.abs(leads)))
                outcome = "better" if signed_ranks > 0 else "worse"
            p = self.ranked.pair_p[self.focus, rival]
            duels.append(Duel(rival, wins, len(leads) - wins - losses, losses, p, outcome))
        return duels

    @cached_property
    def losses(self) -> list[Loss]:
        """The tables on which another method beats the one in focus, by the most first."""
        found = []
        for table, row in self.scores.items():
            winner = max(row, key=row.__getitem__)
            if row[winner] - row[self.focus] > TIE:
                found.append(Loss(table, row[self.focus], winner, row[winner]))
        return sorted(found, key=lambda loss: loss.own - loss.best)

    @cached_property
    def figures(self) -> dict[str, Figure]:
        if self.ranked is None:
            return {}
        told = self.told
        names = {name: title + " (told k)" * (name in told) for name, title in self.titles.items()}
        seconds = {name: self.seconds(name) for name in self.methods}
        figures = [site_charts.score_against_time(self.ranked, seconds, names, told)]
        if len(self.methods) > 1:
            figures.insert(0, site_charts.critical_differences(self.ranked, names))
        return {figure.name: figure for figure in figures}


def _claimed(cell: Cell) -> str:
    return "✗" if cell.status == "failed" else str(cell.groups) if cell.claims_groups else "-"


def as_csv(record: BenchmarkRecord) -> str:
    """It holds no free text, so no cell can be taken for a formula."""
    file = io.StringIO()
    rows = ([getattr(cell, column) for column in CSV_COLUMNS] for cell in record.cells)
    csv.writer(file, lineterminator="\n").writerows([CSV_COLUMNS, *rows])
    return file.getvalue().removesuffix("\n")
