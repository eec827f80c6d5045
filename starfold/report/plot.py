"""`result.plot`: a run's figures, on axes of the user's own. Only drawing loads matplotlib."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from starfold.base.errors import InputError
from starfold.record.schema import Run

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, repr=False)
class Plots:
    """A method for each figure in `PLOTS`, such as `map(ax=None, level=None)`.

    Each draws in the current style on `ax`, or on new pyplot axes, and returns them.
    """

    _run: Run

    def __getattr__(self, name: str) -> Callable[..., "Axes"]:
        from starfold.report.figures import PLOTS

        if name not in PLOTS:
            raise AttributeError(f"there is no figure {name!r}; choose from {', '.join(PLOTS)}")
        plot, run = PLOTS[name], self._run

        def draw(ax: "Axes | None" = None, **options: object) -> "Axes":
            if not plot.has_data(run):
                raise InputError(f"plot.{name}() needs {plot.needs}, which this run lacks. {self}")
            if ax is None:
                from matplotlib import pyplot

                width, height = plot.size(run)
                ax = pyplot.subplots(figsize=(width + 3, height + 1.4), layout="constrained")[1]
            plot.draw(run, ax, **options)
            return ax

        draw.__doc__ = f"{plot.title}. {plot.caption}"
        return draw

    def __dir__(self) -> list[str]:
        """The figures that this run has data for."""
        from starfold.report.figures import available

        return available(self._run)

    def __repr__(self) -> str:
        return f"Figures of this run: {', '.join(f'.{name}()' for name in self.__dir__())}"
