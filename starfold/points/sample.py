"""Rows of a table as points, with their seeds and their neighbour graph."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from starfold.base import seeds
from starfold.base.arrays import Array, Floats, Ints
from starfold.base.config import Config
from starfold.engine.components import Components
from starfold.engine.geometry import Geometry
from starfold.points.blanks import Blanks
from starfold.points.memo import Memo
from starfold.points.scaling import Scaler
from starfold.points.score import NEIGHBOURS
from starfold.points.smoothing import smoothed

Sampler = Callable[[Floats, np.random.Generator], Floats]

SUBSET_SHARE = 0.8
MOST_NEIGHBOURS = 80
LONG_ROWS = 20_000  # beyond this, neighbourhoods shrink as a table grows


@dataclass(frozen=True, eq=False)
class Sample:
    """A table, a subset of one, a redraw or a null copy. The tasks of a run share the table's."""

    # A table's are as recorded, with NaN for blanks; those of a subset, a redraw or a null copy
    # are already scaled. Callers read `points` or `values`, whose rows are in random order.
    stored: Floats
    input_rows: Ints  # for each row as it was given, its row of `cells`
    config: Config
    seed: int
    order: Ints | None = None  # of the stored rows, which spares a shuffled copy of a large table
    errors: Floats | None = None
    sampler: Sampler | None = None
    fitted: Scaler | None = None  # by default, it is fitted to the cells
    twin_of: Ints | None = None  # if repeats are kept: the identical row whose label each takes
    in_own_units: Callable[[], Floats] | None = None  # given if the cells are already scaled
    space: Components | None = None  # of the wide table that these rows come from
    copies_columns: bool = False  # null copies shuffle columns, even if there are components
    short_lived: bool = False  # a null copy or a redraw
    memo: Memo = field(default_factory=Memo, init=False)

    def __len__(self) -> int:
        return len(self.stored if self.order is None else self.order)

    @property
    def cells(self) -> Floats:
        if self.order is None:
            return self.stored
        return self.memo.get("cells", lambda: self.stored[self.order])

    @property
    def weights(self) -> Ints:
        """How many input rows each row stands for."""
        return np.bincount(self.input_rows, minlength=len(self))

    @property
    def scaler(self) -> Scaler:
        scaling, metric = self.config.scaling, self.config.metric
        return self.fitted or self.memo.get(
            "scaler", lambda: Scaler.fit(self.cells, scaling, metric)
        )

    @property
    def placed(self) -> Floats:
        """The scaled columns, with one seeded draw of the ties and blanks."""
        return self.cells if self.in_own_units else self._first_draw()[0]

    @property
    def points(self) -> Floats:
        """The rows in the space where distances are measured: complete, continuous, float32."""
        return self.memo.get("points", lambda: self.reduced(self._measured))

    @property
    def _measured(self) -> Floats:
        return self.memo.get("measured", lambda: self.scaler.measured(self.placed))

    @property
    def components(self) -> Components | None:
        """The principal components to which a wide table is reduced."""
        count = self.config.max_dimensions
        if self.space or self.stored.shape[1] <= count:
            return self.space
        return self.memo.get("components", lambda: Components.fit(self._measured, count))

    def reduced(self, measured: Floats) -> Floats:
        return self.components.project(measured) if self.components else measured

    @property
    def centres(self) -> Floats:
        """The scaled columns with no tie spread, which is where `predict` puts a row."""
        if self.in_own_units or not self.scaler.has_ties:
            return self._measured
        centres = self.scaler.place(self.stored, order=self.order)
        np.copyto(centres, self.placed, where=np.isnan(centres))
        return self.scaler.measured(centres)

    @property
    def values(self) -> Floats:
        """The same rows in their own units, with blanks filled: what a user's clusterer gets."""
        if self.in_own_units:
            return self.memo.get("values", self.in_own_units)
        seed = seeds.derive(self.seed, "blanks")
        return self.memo.get("values", lambda: self.blanks.filled(self.cells, seed))

    @property
    def tested(self) -> "Sample":
        """The rows among which borders are tested: these, with any categories smoothed."""
        if (jitter := self.scaler.jitter) is None:
            return self
        placed, own = self.placed.copy(), np.flatnonzero(jitter)
        known = np.flatnonzero(~np.isnan(self.cells[:, own[0]]))[:, None]
        spread = smoothed(self.cells[known, own], jitter[own], self.generator("smoothing"))
        placed[known, own] = spread / self.scaler.spread[own]
        in_own_units = partial(self._values_of, slice(None))
        return replace(
            self, stored=placed, order=None, fitted=self.scaler, in_own_units=in_own_units
        )

    def shared(self, labels: Array) -> Array:
        """Labels, along the last axis, under which identical rows agree."""
        return labels if self.twin_of is None else labels[..., self.twin_of]

    @property
    def search_rows(self) -> "Sample":
        """The rows that the search uses."""
        return self.first(self.config.sample_rows)

    @property
    def fit_rows(self) -> "Sample":
        """The rows that the full fits and refits lay out."""
        return self.first(self.config.fit_rows)

    def first(self, rows: int) -> "Sample":
        """A random sample of at most so many rows."""
        if len(self) <= rows:
            return self
        return self.memo.get(("first", rows), lambda: self.part(slice(rows)))

    @property
    def blanks(self) -> Blanks:
        return self._first_draw()[1]

    @property
    def has_blanks(self) -> bool:
        return not self.in_own_units and len(self.blanks.rows) > 0

    @property
    def is_perturbed(self) -> bool:
        return self.errors is not None or self.sampler is not None

    def part(self, rows: Ints | slice) -> "Sample":
        """Some rows, where they lie in the whole."""
        return self.on_same_axes(self.placed[rows], partial(self._values_of, rows))

    def named(self, *names: str | int) -> "Sample":
        """The same rows, with seeds of their own."""
        return replace(self, seed=seeds.derive(self.seed, *names))

    def generator(self, *names: str | int) -> np.random.Generator:
        return seeds.generator(self.seed, *names)

    def fit_seed(self, *names: str | int) -> int:
        return seeds.derive(self.seed, "fit", *names)

    @property
    def most_neighbours(self) -> int:
        """The most that a fit of all the rows may ask for."""
        if self.config.choice != "gap":  # a fit takes half of the search rows
            return NEIGHBOURS * (2 if len(self) <= self.config.sample_rows else 1)
        if len(self) <= self.config.sample_rows:
            return MOST_NEIGHBOURS
        if len(self) > self.config.fit_rows:
            return NEIGHBOURS
        return int(np.clip(MOST_NEIGHBOURS * LONG_ROWS // len(self), NEIGHBOURS, MOST_NEIGHBOURS))

    def geometry(self, n_neighbors: int | None = None) -> Geometry:
        """The neighbour graph. A table's is deep enough for every use, so it is built once."""
        least = NEIGHBOURS if n_neighbors and self.short_lived else self.most_neighbours
        depth = max(n_neighbors or 0, least)
        # Subsets are drawn only of the fit rows, so a longer table needs no spare neighbours.
        share = SUBSET_SHARE if len(self) <= self.config.fit_rows else 1
        return self.memo.get(
            ("geometry", depth), lambda: Geometry.of(self.points, depth, share, self.seed)
        )

    def _first_draw(self) -> tuple[Floats, Blanks]:
        def draw() -> tuple[Floats, Blanks]:
            placed = self.scaler.place(self.stored, seeds.derive(self.seed, "ties"), self.order)
            blanks = Blanks.find(placed)
            blanks.draw(placed, seeds.derive(self.seed, "blanks"))
            return placed, blanks

        return self.memo.get("draw", draw)

    def _values_of(self, rows: Ints | slice) -> Floats:
        return self.values[rows]

    def on_same_axes(self, placed: Floats, in_own_units: Callable[[], Floats]) -> "Sample":
        """Other rows, which are already scaled as these are."""
        return Sample(
            placed.astype(np.float32, copy=False),
            np.arange(len(placed)),
            self.config,
            self.seed,
            fitted=self.scaler,
            in_own_units=in_own_units,
            space=self.components,
            short_lived=self.short_lived,
            copies_columns=self.copies_columns,
        )
