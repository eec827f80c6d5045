"""How the methods of a benchmark rank, and which of their differences are beyond chance."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from statistics import fmean

import numpy as np
from scipy import stats

from starfold.base.arrays import Floats
from starfold.record.benchmark import BenchmarkRecord, Cell
from starfold.report.text import counted, p_value
from starfold.rivals import RIVALS

ALPHA = 0.05
TIE = 0.005  # recoveries this close print alike
_SCORES = ("recovery", "ari", "ami", "best_recovery", "rare_f1")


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

    def place_of(self, method: str) -> int:
        """Methods of one mean rank share a place."""
        ranks = {each.method: each.mean_rank for each in self.standings}
        return 1 + sum(other < ranks[method] for other in ranks.values())

    def differ(self, a: str, b: str) -> bool:
        """Pairs are looked at only once Friedman's test has found some difference."""
        return (self.friedman_p or 0) <= ALPHA and self.pair_p[a, b] <= ALPHA

    @property
    def least_tables(self) -> int:
        """On fewer, even winning on every one gives a p above ALPHA after Holm's correction."""
        return math.ceil(math.log2(max(len(self.pair_p), 1) / ALPHA))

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
    """A benchmark's cells, gathered by table and method.

    A method is judged by what it claims: where its own verdict supports no groups, it scores 0
    and makes no false claim. Without `by_verdict`, its labels count whatever the verdict.
    """

    def __init__(self, record: BenchmarkRecord, kind: str = "", by_verdict: bool = True) -> None:
        """A `kind`, "real" or "synthetic", scores only those tables."""
        self.record, self.kind, self.by_verdict = record, kind, by_verdict
        self.cells: dict[tuple[str, str], list[Cell]] = defaultdict(list)
        for cell in record.cells:
            self.cells[cell.table, cell.method].append(cell)
        self.with_verdict = {
            c.method for c in record.cells if c.verdict not in (None, "not_tested")
        }
        self.scored = [
            name
            for name, table in record.tables.items()
            if (table.classes or 0) > 1 and kind != ("real" if table.synthetic else "synthetic")
        ]
        self.groupless = [name for name, table in record.tables.items() if table.classes == 1]
        self.suites: dict[str, list[str]] = {}
        for name in self.scored:
            if suite := record.tables[name].suite:
                self.suites.setdefault(suite, []).append(name)
        self.sweeps: dict[str, list[str]] = {}
        for name, method in record.methods.items():
            if method.sweep:
                self.sweeps.setdefault(method.sweep.name, []).append(name)

    @cached_property
    def parts(self) -> list["Results"]:
        """Real and synthetic tables are ranked apart."""
        parts = [Results(self.record, kind) for kind in ("real", "synthetic")]
        return parts if all(part.scored for part in parts) else [self]

    @cached_property
    def labels_alone(self) -> "Results":
        return Results(self.record, self.kind, by_verdict=False)

    def readings(self, method: str) -> list["Results"]:
        """A method that has a verdict is shown with it, and then without."""
        return [self, self.labels_alone] if method in self.with_verdict else [self]

    def of(self, method: str, tables: Sequence[str]) -> list[Cell]:
        return [cell for table in tables for cell in self.cells[table, method]]

    def mean(self, field: str, method: str, tables: Sequence[str]) -> float | None:
        """Over seeds and tables."""
        cells = self.of(method, tables)
        values = [self._value(cell, field) for cell in cells]
        known = any(getattr(cell, field) is not None for cell in cells)
        return fmean(value or 0.0 for value in values) if known else None

    def spread(self, field: str, method: str, tables: Sequence[str]) -> tuple[float, float] | None:
        """The least and the most of the seeds' own means, if there are several."""
        by_seed = defaultdict(list)
        for cell in self.of(method, tables):
            by_seed[cell.seed].append(self._value(cell, field) or 0.0)
        means = [*map(fmean, by_seed.values())]
        return (min(means), max(means)) if means[1:] else None

    def _value(self, cell: Cell, field: str) -> float | None:
        rejected = self.by_verdict and cell.verdict == "not_supported" and field in _SCORES
        return 0.0 if rejected else getattr(cell, field)

    def hundredths(self, field: str, table: str) -> dict[str, int]:
        """Each method's score on one table."""
        return {name: round(100 * (self.mean(field, name, [table]) or 0)) for name in self.scores}

    def seconds(self, method: str) -> float:
        tables = self.scored if self.kind else list(self.record.tables)
        return self.mean("cpu_seconds", method, tables) or 0.0

    def claims(self, method: str) -> tuple[int, int] | None:
        """How many of its finished cells without groups claim some, and of how many."""
        ran = [cell for cell in self.of(method, self.groupless) if cell.status == "ok"]
        if not ran or self.record.methods[method].told_k:
            return None
        claimed = (c.claims_groups if self.by_verdict else (c.groups or 0) > 1 for c in ran)
        return sum(claimed), len(ran)

    @cached_property
    def scores(self) -> dict[str, Floats]:
        """Each method's recovery on each scored table."""
        return {
            method: np.array([self.mean("recovery", method, [t]) or 0.0 for t in self.scored])
            for method in self.record.methods
        }

    @cached_property
    def ranked(self) -> Ranking | None:
        scores = np.column_stack([*self.scores.values()])
        return rank(list(self.scores), scores) if self.scored else None

    @property
    def methods(self) -> list[str]:
        """The best first."""
        return [each.method for each in self.ranked.standings] if self.ranked else [*self.scores]

    @cached_property
    def hindsight(self) -> list[str]:
        """The best setting of each sweep, which only the known classes can pick."""
        sweeps = [names for names in self.sweeps.values() if names[1:] and self.scored]
        return [max(names, key=lambda name: self.scores[name].mean()) for names in sweeps]

    @cached_property
    def focus(self) -> str:
        """The site's author's method: the first that is not a library's, or else starfold.

        Of a sweep, it is the best setting.
        """

        def precedence(name: str) -> tuple[bool, bool]:
            stated = self.record.methods[name].stated
            is_stock = str(stated.get("estimator")).startswith("sklearn.")
            return is_stock or self._family(name) in RIVALS, "config" in stated

        first = min(self.record.methods, key=precedence)
        return next((n for n in self.hindsight if self._family(n) == self._family(first)), first)

    @property
    def opponents(self) -> list[str]:
        """The methods that the one in focus is set against, the best first."""
        own = self._family(self.focus)
        return [name for name in self.methods if self.scored and self._family(name) != own]

    def _family(self, method: str) -> str:
        return sweep.name if (sweep := self.record.methods[method].sweep) else method

    def duel(self, rival: str) -> tuple[int, int, str | None]:
        """The tables that the focus wins and loses, and the better one if the tests can tell."""
        assert self.ranked
        leads = self.scores[self.focus] - self.scores[rival]
        untied = leads[leads != 0]
        ahead = self.focus if np.sign(untied) @ stats.rankdata(np.abs(untied)) > 0 else rival
        better = ahead if self.ranked.differ(self.focus, rival) else None
        return int((leads > TIE).sum()), int((leads < -TIE).sum()), better

    @property
    def losses(self) -> list[tuple[str, float, float, str]]:
        """Where the focus is beaten, by most first: the table, both scores and the winner."""
        found, opponents = [], self.opponents
        for at, own in enumerate(self.scores[self.focus] if opponents else []):
            winner = opponents[int(np.argmax([self.scores[name][at] for name in opponents]))]
            if (best := self.scores[winner][at]) - own > TIE:
                found.append((self.scored[at], own, best, winner))
        return sorted(found, key=lambda loss: loss[1] - loss[2])

    def title(self, method: str) -> str:
        """With its marks, for plain text."""
        described = self.record.methods[method]
        return described.title + " (told k)" * described.told_k + "*" * (method in self.hindsight)

    @property
    def tables_in_words(self) -> str:
        return counted(len(self.scored), f"{self.kind} table".strip())

    @property
    def tests_in_words(self) -> str:
        """The tests that were run, and whether they could have shown anything."""
        if self.ranked is None or not self.ranked.pair_p:
            return ""
        said = f"Differences are judged at {ALPHA} by Wilcoxon's signed-rank test"
        if len(self.scores) > 2:
            said += " for each pair, with Holm's correction"
        if (p := self.ranked.friedman_p) is not None:
            said += f", after Friedman's test over all methods (p = {p_value(p)})"
        if len(self.scored) < self.ranked.least_tables:
            return (
                f"{said}. No difference could show on {self.tables_in_words}: among "
                f"{len(self.scores)} methods that takes {self.ranked.least_tables} or more."
            )
        return f"{said}."
