"""Newick trees. Nothing recurses, because a ladder is as deep as it has leaves."""

import math
import re
from collections.abc import Iterator

import numpy as np

from starfold.base.errors import InputError
from starfold.indices.formats.text import bad_line, is_number, read_lines
from starfold.indices.samples import quote
from starfold.indices.tree import Tree

Token = tuple[str, str, int]  # kind, text, line; punctuation is its own kind

LONGEST = 1e100  # the squares of all distances must still add up

_TOKEN = re.compile(
    r"""\s*(?:
        (?P<quoted>'(?:[^']|'')*+'|"(?:[^"]|"")*+")
      | (?P<bare>[^\s():;,\[\]'"][^():;,\[\]]*)
      | (?P<mark>\S)
    )""",
    re.VERBOSE,
)
_IN_COMMENT = re.compile(r"\\.|[\[\]]", re.DOTALL)
_MAY_FOLLOW = {
    "(": {"(", "label", ":", ",", ")"},
    ",": {"(", "label", ":", ",", ")", ";"},
    ")": {"label", ":", ",", ")", ";"},
    "label": {":", ",", ")", ";"},
    ":": {"length", ",", ")", ";"},
    "length": {",", ")", ";"},
    ";": {"end"},
}


def read_newick(path: str) -> Tree:
    return parse_newick("\n".join(line for _, line in read_lines(path)), path)


def parse_newick(newick: str, source: str) -> Tree:
    if not newick.strip():
        raise InputError(f"{source}: there is no tree in it")
    parents, node = [-1], 0  # the root is node 0
    lengths: dict[int, float] = {}
    leaves, names, lines = [], [], []
    previous = ","  # a node starts, as after a comma
    for kind, text, line in _tokens(newick, source):
        if previous == ";" and kind != "end":
            raise bad_line(source, line, "more follows the tree's ';'; give exactly one tree")
        if kind == "label" and previous == ":":
            kind = "length"
        unbalanced = kind == ";" if node else kind in (",", ")")
        if unbalanced or kind not in _MAY_FOLLOW[previous]:
            expected = "',' or ')'" if node else "';'"
            found = "the end of the file" if kind == "end" else quote(text)
            raise bad_line(source, line, f"not a Newick tree: expected {expected}, found {found}")
        if kind in ("(", ","):  # a first child, or a sibling
            parents.append(node if kind == "(" else parents[node])
            node = len(parents) - 1
        elif kind == ")":
            node = parents[node]
        elif kind == "length":
            lengths[node] = _length(text, source, line)
        elif kind == "label" and previous != ")" and text:
            leaves.append(node)
            names.append(text)
            lines.append(line)
        previous = kind

    lengths.pop(0, None)  # no path runs above the root
    if sum(lengths.values()) > LONGEST:
        raise InputError(f"{source}: its branches add up to over {LONGEST:g}; use a larger unit")
    default = 0.0 if lengths else 1.0  # a tree without lengths counts edges
    return Tree(
        source=source,
        names=names,
        lines=lines,
        parents=parents,
        lengths=[lengths.get(node, default) for node in range(len(parents))],
        leaves=np.array(leaves, dtype=np.int64),
    )


def _length(text: str, source: str, line: int) -> float:
    if not is_number(text):
        raise bad_line(source, line, f"the branch length {quote(text)} is not a number")
    return float(text) if 0 < float(text) < math.inf else 0.0


def _tokens(newick: str, source: str) -> Iterator[Token]:
    """Labels and punctuation without the comments, then an `end`."""
    line, counted, position = 1, 0, 0
    while match := _TOKEN.match(newick, position):
        kind = str(match.lastgroup)
        line += newick.count("\n", counted, match.start(kind))
        text, counted, position = match[kind], match.start(kind), match.end()
        if kind == "quoted":
            yield "label", text[1:-1].replace(text[0] * 2, text[0]), line
        elif kind == "bare":
            yield "label", text.rstrip(), line
        elif text == "[":
            position = _comment_end(newick, position, source, line)
        elif text in "'\"":
            raise bad_line(source, line, f"the quotation mark {text} is never closed")
        else:
            yield text, text, line
    yield "end", "", line


def _comment_end(newick: str, position: int, source: str, line: int) -> int:
    depth = 1
    for match in _IN_COMMENT.finditer(newick, position):
        depth += {"[": 1, "]": -1}.get(match[0], 0)
        if not depth:
            return match.end()
    raise bad_line(source, line, "the comment's '[' is never closed")
