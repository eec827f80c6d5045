"""The thresholds of flags and bands. The text that a page prints is also what is applied."""

import operator
from collections.abc import Mapping

Values = Mapping[str, float | None]

_COMPARE = {
    "<": operator.lt,
    "≤": operator.le,
    "=": operator.eq,
    "≥": operator.ge,
    ">": operator.gt,
}


def holds(rule: str, metrics: Values, value: float | None = None) -> bool:
    """Whether a rule such as "groups.count > 1 and borders.p ≤ calibration.alpha" is true.

    A clause with no left side, such as "≥ 0.5", is about `value`. An undefined number fails.
    """
    for clause in rule.split(" and "):
        *key, sign, bound = clause.split()
        left = metrics.get(key[0]) if key else value
        right = metrics.get(bound) if bound[0].isalpha() else float(bound)
        if left is None or right is None or not _COMPARE[sign](left, right):
            return False
    return True
