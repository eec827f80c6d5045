"""Quality cuts. The condition is parsed as Python, then interpreted here: it is never run."""

import ast
import operator
import re
from collections.abc import Callable
from functools import reduce
from typing import Any

import numpy as np

from starfold.base.arrays import Array
from starfold.base.errors import InputError
from starfold.tables.cells import RawColumn
from starfold.tables.checks import check_numeric
from starfold.tables.raw import RawTable

_OPERATORS: dict[type, Callable[[Any, Any], Any]] = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.divide,
}
_JOINS: dict[type, Callable[[Any, Any], Any]] = {
    ast.And: np.minimum,
    ast.BitAnd: np.minimum,
    ast.Or: np.maximum,
    ast.BitOr: np.maximum,
}
_COMPARISONS: dict[type, Callable[[Any, Any], Any]] = {
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
}


def rows_where(raw: RawTable, condition: str) -> Array:
    """Which rows are known to meet the condition."""
    source = re.sub(r"`([^`]*)`", lambda match: f"column({match[1]!r})", condition.strip())
    try:
        with np.errstate(all="ignore"):
            truth = _Cut(raw).test(ast.parse(source, mode="eval").body)
        return np.broadcast_to(truth > 0, raw.rows)
    except InputError:
        raise
    except (SyntaxError, ValueError, RecursionError, MemoryError, OverflowError) as error:
        raise InputError(
            f"--where cannot read {condition[:200]!r}; write comparisons joined by and, or, not, "
            "such as \"snr > 50 and survey == 'main'\""
        ) from error


class _Cut:
    """As in SQL, a test is true (1), false (-1) or, on a blank cell, unknown (0)."""

    def __init__(self, raw: RawTable) -> None:
        self.raw = raw

    def test(self, node: ast.expr) -> Any:
        match node:
            case ast.BoolOp(op, parts):
                return reduce(_JOINS[type(op)], map(self.test, parts))
            case ast.BinOp(left, ast.BitAnd() | ast.BitOr() as op, right):
                return _JOINS[type(op)](self.test(left), self.test(right))
            case ast.UnaryOp(ast.Not() | ast.Invert(), operand):
                return -self.test(operand)
            case ast.Call(ast.Name("present"), [name], []):
                return _truth(self.column(name).labels() != "", True)
            case ast.Compare(first, ops, rest):
                return reduce(np.minimum, map(self.compare, [first, *rest], ops, rest))
        flags = self.number(node)
        if not np.all(np.isin(flags, [0, 1]) | np.isnan(flags)):
            raise SyntaxError
        return _truth(flags == 1, ~np.isnan(flags))

    def compare(self, left: ast.expr, op: ast.cmpop, right: ast.expr) -> Any:
        match op, right:
            case ast.In(), ast.Tuple(items) | ast.List(items) if items:
                return reduce(np.maximum, (self.compare(left, ast.Eq(), item) for item in items))
            case ast.NotIn(), _:
                return -self.compare(left, ast.In(), right)
        if type(op) not in _COMPARISONS:
            raise SyntaxError
        if _is_word(left) or _is_word(right):
            a, b = self.text(left), self.text(right)
            return _truth(_COMPARISONS[type(op)](a, b), (a != "") & (b != ""))
        a, b = self.number(left), self.number(right)
        return _truth(_COMPARISONS[type(op)](a, b), ~np.isnan(a) & ~np.isnan(b))

    def number(self, node: ast.expr) -> Any:
        match node:
            case ast.Constant(int() | float() as value):
                return float(value)
            case ast.UnaryOp(ast.USub(), operand):
                return -self.number(operand)
            case ast.BinOp(left, op, right) if type(op) in _OPERATORS:
                return _OPERATORS[type(op)](self.number(left), self.number(right))
            case ast.Call(ast.Name("abs"), [operand], []):
                return abs(self.number(operand))
        column = self.column(node)
        if column.is_text:
            raise InputError(f"--where: {column.name!r} holds text; compare it with a quoted word")
        check_numeric(self.raw, column)
        return column.numbers

    def text(self, node: ast.expr) -> Any:
        return str(node.value) if isinstance(node, ast.Constant) else self.column(node).labels()

    def column(self, node: ast.expr) -> RawColumn:
        match node:
            case ast.Name(name) | ast.Call(ast.Name("column"), [ast.Constant(str(name))], []):
                return self.raw.find_one(name, "--where")
        raise SyntaxError


def _truth(holds: Any, known: Any) -> Any:
    return np.where(holds, 1, -1) * known


def _is_word(node: ast.expr) -> bool:
    """A quoted word, or an id too long for a float."""
    match node:
        case ast.Constant(str()):
            return True
        case ast.Constant(int(value)):
            return value > 2**53
    return False
