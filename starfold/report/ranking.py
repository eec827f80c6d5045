"""How the methods of a benchmark rank, and which of their differences are beyond chance."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from statistics import fmean

import numpy as np
from scipy import stats

from starfold.base.arrays import Floats
from starfold.record.benchmark import BenchmarkRecord, Cell

ALPHA = 0.05


@dataclass(frozen=True)
class Standing:
    method: str
    mean: float
    interval: tuple[float, float] | None  # Student's 95%, over tables; None for one table
    mean_rank: float  # 1 is best, and ties share their ranks


@dataclass(frozen=True)
class Ranking:
    standings: list[Standing]  # by mean rank
    friedman_p: float | None  # None with fewer than three methods or two tables
    pair_p: dict[tuple[str, str], float]  # Wilcoxon's, after Holm's correction; in both orders

    def differ(self, a: str, b: str) -> bool:
        """Pairs are looked at only once Friedman's test has found some difference."""
        return (self.friedman_p or 0) <= ALPHA and self.pair_p[a, b] <= ALPHA

    @property
    def cliques(self) -> list[tuple[int, int]]:
        """The first and last place of each longest run of standings in which no two differ."""
        names, found = [each.method for each in self.standings], [(0, 0)]
        for first in range(len(names)):
            last = first
            while last + 1 < len(names) and not any(
                self.differ(name, names[last + 1]) for name in names[first : last + 1]
            ):
                last += 1
            if last > max(first, found[-1][1]):
                found.append((first, last))
        return found[1:]


def rank(methods: Sequence[str], scores: Floats) -> Ranking:
    """`scores` is tables x methods, and higher is better. The tables are the independent units."""
    tables = len(scores)
    ranks = stats.rankdata(-scores, axis=1).mean(axis=0)
    standings = []
    for name, own, mean_rank in zip(methods, scores.T, ranks.tolist(), strict=True):
        mean, interval = fmean(own), None
        if tables > 1:
            reach = float(stats.t.ppf(0.975, tables - 1) * stats.sem(own))
            interval = max(mean - reach, 0.0), min(mean + reach, 1.0)
        standings.append(Standing(name, mean, interval, mean_rank))
    friedman_p = None
    if len(methods) > 2 and tables > 1:
        varies = np.ptp(scores, axis=1).any()
        friedman_p = float(stats.friedmanchisquare(*scores.T).pvalue) if varies else 1.0
    pairs = list(combinations(range(len(methods)), 2))
    corrected = holm([_wilcoxon(scores[:, a] - scores[:, b]) for a, b in pairs])
    pair_p = {}
    for (a, b), p in zip(pairs, corrected, strict=True):
        pair_p[methods[a], methods[b]] = pair_p[methods[b], methods[a]] = p
    standings.sort(key=lambda each: (each.mean_rank, -each.mean))
    return Ranking(standings, friedman_p, pair_p)


def holm(p_values: Sequence[float]) -> list[float]:
    order = np.argsort(p_values, kind="stable")
    stepped = np.maximum.accumulate(np.take(p_values, order) * np.arange(len(order), 0, -1))
    return [min(float(stepped[place]), 1.0) for place in np.argsort(order)]


def _wilcoxon(leads: Floats) -> float:
    """Two-sided. Tables on which the two methods tie say nothing, and are left out."""
    untied = leads[leads != 0]
    return float(stats.wilcoxon(untied).pvalue) if len(untied) else 1.0


class Results:
    """A benchmark's cells, gathered by table and method."""

    def __init__(self, record: BenchmarkRecord) -> None:
        self.record = record
        self.cells: dict[tuple[str, str], list[Cell]] = defaultdict(list)
        for cell in record.cells:
            self.cells[cell.table, cell.method].append(cell)
        self.scored = [name for name, table in record.tables.items() if (table.classes or 0) > 1]
        self.groupless = [name for name, table in record.tables.items() if table.classes == 1]
        self.suites: dict[str, list[str]] = {}
        for name in self.scored:
            if suite := record.tables[name].suite:
                self.suites.setdefault(suite, []).append(name)

    def mean(self, field: str, method: str, tables: Sequence[str]) -> float | None:
        """Over seeds and tables. A failed cell scores 0, also at its best level."""
        values = [
            0.0 if cell.status == "failed" and field == "best_recovery" else getattr(cell, field)
            for cell in self.of(method, tables)
        ]
        known = any(getattr(cell, field) is not None for cell in self.of(method, tables))
        return fmean(values) if known and None not in values else None

    def seconds(self, method: str) -> float:
        return self.mean("cpu_seconds", method, list(self.record.tables)) or 0.0

    def of(self, method: str, tables: Sequence[str]) -> list[Cell]:
        return [cell for table in tables for cell in self.cells[table, method]]

    def claims(self, method: str) -> tuple[int, int] | None:
        """How many of its finished cells without groups claim some, and of how many."""
        ran = [cell for cell in self.of(method, self.groupless) if cell.status == "ok"]
        if not ran or self.record.methods[method].told_k:
            return None
        return sum(cell.claims_groups for cell in ran), len(ran)

    def ranking(self) -> Ranking | None:
        """By recovery, on the tables that have known groups."""
        methods = list(self.record.methods)
        scores = [[self.mean("recovery", m, [table]) for m in methods] for table in self.scored]
        return rank(methods, np.array(scores, float)) if scores else None

    def headline(self) -> dict[str, float]:
        """The figures that a README may quote, under keys such as "starfold wider"."""
        figures: dict[str, float | None] = {}
        for method in self.record.methods:
            for suite, tables in {"all": self.scored, **self.suites}.items():
                figures[f"{method} {suite}"] = self.mean("recovery", method, tables)
                figures[f"{method} {suite} best"] = self.mean("best_recovery", method, tables)
            figures[f"{method} seconds"] = self.seconds(method)
            if claims := self.claims(method):
                figures[f"{method} claims"] = claims[0]
        return {key: figure for key, figure in figures.items() if figure is not None}
