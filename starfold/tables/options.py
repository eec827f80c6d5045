"""What users can say about how to read a table."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True, kw_only=True)
class TableOptions:
    """`docs/tables.md` explains each option."""

    columns: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    categories: bool = False
    id: str | None = None
    truth: str | None = None
    labels: str | None = None  # the column that an audit grades
    against: tuple[str, ...] = ()
    missing: tuple[str, ...] = ()  # CODE for every column, or COLUMN=CODE
    drop_blanks: bool = False
    where: str | None = None
    header: bool | None = None
    sheet: str | None = None
    hdu: str | None = None
    obsm: str | None = None
    layer: str | None = None

    def __post_init__(self) -> None:
        # Python callers pass lists, single names and numbers.
        for name in ("columns", "exclude", "against", "missing"):
            value = getattr(self, name)
            several = hasattr(value, "__iter__") and not isinstance(value, str)
            items = value if several else [] if value is None else [value]
            object.__setattr__(self, name, tuple(str(item) for item in items))
        for name in ("id", "truth", "labels", "sheet", "hdu"):
            if (value := getattr(self, name)) is not None:
                object.__setattr__(self, name, str(value))


DEFAULTS = TableOptions()


def normalised(stated: dict[str, Any]) -> dict[str, object]:
    """Every option with its default filled in, and each list as a set. Unknown ones are dropped."""
    fields = vars(TableOptions(**{k: v for k, v in stated.items() if hasattr(DEFAULTS, k)}))
    return {key: set(value) if isinstance(value, tuple) else value for key, value in fields.items()}
