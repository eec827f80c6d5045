"""What was done to the columns, in words, for the account that a run prints and for the page."""

from typing import NamedTuple

from starfold.record.treatments import Treatment


class Wording(NamedTuple):
    """It reads "In a and b, SUBJECT were ACTION"."""

    subject: str
    action: str
    detail: str = ""  # of one treatment, after its column's name in the account


_WORDINGS = {
    "repeat": Wording("values", "given no weight, as they repeat another column", "of {source}"),
    "angle": Wording("angles", "joined where they wrap round", "cut at {value:.4g}"),
    "log": Wording("values", "put on a logarithmic scale"),
    "arcsinh": Wording(
        "values",
        "put on an arcsinh scale, with a cofactor taken from their scatter about zero",
        "{value:.3g}",
    ),
    "steps": Wording("ties", "spread at random over the steps between few values", "{count}"),
    "rounded": Wording("rounded values", "spread at random over their intervals"),
    "jitter": Wording("rows", "spread by half a category's widest step, for the tests of borders"),
    "pile": Wording("piles of equal values", "spread at random", "{count:,} at {value:g}"),
    "far": Wording("cells far from all others", "kept, but drawn in", "{count:,} out to {value:g}"),
    "light": Wording(
        "values",
        "given less weight, being mostly ties or blanks, or a lone flag or code",
        "{value:g}",
    ),
    "heavy": Wording("values", "given more weight, as a gap inflated their spread", "{value:g}"),
    "blanks": Wording("blank cells", "drawn from similar rows", "{count:,}"),
}


def treated(treatments: list[Treatment]) -> list[tuple[Wording, list[Treatment]]]:
    """By kind, in the order in which the kinds are applied."""
    return [
        (wording, found)
        for kind, wording in _WORDINGS.items()
        if (found := [each for each in treatments if each.kind == kind])
    ]
