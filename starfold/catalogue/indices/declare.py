"""What the indices of one family share: a worked example, and the symbols of their formulas."""

from collections.abc import Callable
from typing import Any

from starfold.catalogue.references import NECOM
from starfold.catalogue.types import Example, Metric, Reference


def family(name: str, story: str, script: str, symbols: str) -> Callable[..., Metric]:
    """A maker of the family's entries. In `script`, INDEX stands for the index's name."""

    def declare(
        index: str, *, boundary: str = "", source: Reference | None = None, **fields: Any
    ) -> Metric:
        return Metric(
            key=f"indices.{name}.{index}",
            example=Example(story, script.replace("INDEX", index)),
            notation=f"{symbols} {boundary}".strip(),
            references=(source, NECOM) if source else (NECOM,),
            **{"better": "higher", **fields},
        )

    return declare
