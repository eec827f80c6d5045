"""`result.plot`: a run's figures, on axes of the user's own."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from starfold.base.errors import InputError
from starfold.record.schema import Run

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, repr=False)
class Plots:
    """Each method draws in the current style on `ax`, or on new pyplot axes, and returns them."""

    _run: Run

    def map(self, ax: "Axes | None" = None, *, level: int | None = None) -> "Axes":
        """The rows in two dimensions, coloured by their group at `level`."""
        return self._draw("map", ax, level=level)

    def support(self, ax: "Axes | None" = None) -> "Axes":
        """The map, coloured by how firmly the refits keep each row with its group."""
        return self._draw("support", ax)

    def tree(self, ax: "Axes | None" = None) -> "Axes":
        """The groups of every level, each beside the coarser group that holds it."""
        return self._draw("tree", ax)

    def borders(self, ax: "Axes | None" = None, *, level: int | None = None) -> "Axes":
        """The rows across each border of `level`, weakest first, with its status."""
        return self._draw("borders", ax, level=level)

    def profiles(self, ax: "Axes | None" = None) -> "Axes":
        """The columns in which each group lies above or below the other rows."""
        return self._draw("profiles", ax)

    def genes(self, ax: "Axes | None" = None) -> "Axes":
        """The genes that are higher in each group of cells."""
        return self._draw("genes", ax)

    def calibration(self, ax: "Axes | None" = None) -> "Axes":
        """The test's statistic on the table and on each of its copies."""
        return self._draw("calibration", ax)

    def copies(self, ax: "Axes | None" = None, *, family: str = "table") -> "Axes":
        """The density over two columns: of the table, or of a copy from `family`."""
        return self._draw("copies", ax, family=family)

    def trials(self, ax: "Axes | None" = None) -> "Axes":
        """Each trial's score on the table and on a copy."""
        return self._draw("trials", ax)

    def recurrence(self, ax: "Axes | None" = None) -> "Axes":
        """How closely each group comes back in the refits."""
        return self._draw("recurrence", ax)

    def association(self, ax: "Axes | None" = None) -> "Axes":
        """How often the refits put two rows together, within and between groups."""
        return self._draw("association", ax)

    def heat_map(self, ax: "Axes | None" = None) -> "Axes":
        """Co-association of a sample of rows, ordered by group."""
        return self._draw("heat_map", ax)

    def __repr__(self) -> str:
        from starfold.report.figures import available

        return f"Figures of this run: {', '.join(f'.{name}()' for name in available(self._run))}"

    def _draw(self, name: str, ax: "Axes | None", **options: object) -> "Axes":
        from starfold.report.figures import PLOTS

        plot = PLOTS[name]
        if not plot.has_data(self._run):
            raise InputError(f"plot.{name}() needs {plot.needs}, which this run lacks. {self!r}")
        if ax is None:
            from matplotlib import pyplot

            width, height = plot.size(self._run)
            ax = pyplot.subplots(figsize=(width + 3, height + 1.4), layout="constrained")[1]
        plot.draw(self._run, ax, **options)
        return ax
