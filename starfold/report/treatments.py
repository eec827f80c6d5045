"""What was done to the columns, in words, for the account that a run prints and for the page."""

from typing import NamedTuple

from starfold.record.treatments import Treatment


class Treated(NamedTuple):
    title: str
    columns: list[str]  # each with its detail
    action: str


# For each kind: its title, how it names a column, and what was done.
_WORDS = {
    "angle": ("angles", "{0.column} at {0.value:.4g}", "cut there, to keep both ends together"),
    "log": ("log scale", "{0.column}", "positive, over orders of magnitude"),
    "steps": ("few values", "{0.column} {0.count}", "rows are spread over each step"),
    "rounded": ("rounded", "{0.column}", "ties are spread over their interval"),
    "pile": ("piles", "{0.column} {0.count:,} at {0.value:g}", "spread as thinly as the rest"),
    "far": ("far cells", "{0.column} {0.count:,} out to {0.value:g}", "kept, but drawn in"),
    "blanks": ("blanks", "{0.column} {0.count:,}", "drawn from similar rows"),
}


def treated(treatments: list[Treatment]) -> list[Treated]:
    return [
        Treated(title, columns, action)
        for kind, (title, form, action) in _WORDS.items()
        if (columns := [form.format(each) for each in treatments if each.kind == kind])
    ]
