"""The words that mark each group's texts, in any language and with no list of stop words."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import chain, islice
from typing import Any

import numpy as np

from starfold.base.arrays import Array, Ints, cross_cells
from starfold.describe.covariates import categories
from starfold.record.profiles import Word

MOST_WORDS = 8
_READ = 500  # characters of each text
_SHOWN = 160
_LEAST_SHARE = 0.05
_LEAST_RATIO = 3  # of the group's share to the others', which "the" seldom reaches
_FALSE_ALARMS = 0.05  # for all groups and words together
_TOGETHER = 0.7  # of a word's uses have the same neighbour, if the two are one phrase
# Thai and Lao, Burmese, Khmer, kana and Han, which are written without spaces.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff"


@cache
def _token() -> re.Pattern[str]:
    """Group 1 is a word or, in a script without spaces, each pair of neighbouring letters."""
    marks = "".join(c for c in map(chr, range(0x10000)) if unicodedata.category(c)[0] == "M")
    letter = rf"(?=\w)[{_UNSPACED}][{marks}]*+"
    inner = rf"[^\W_{_UNSPACED}]"
    word = rf"(?!\d){inner}(?:{inner}+|[{marks}\u200c]|['\u2019](?={inner}))*+"
    return re.compile(rf"(?=((?:{letter}){{2}}|{word}))(?:{letter}|\1)")


@dataclass(frozen=True)
class _Corpus:
    """All tokens in a row. An empty one ends each text, so that no phrase spans two."""

    texts: list[str]
    terms: Ints  # each token's place in the vocabulary
    text_of: Ints
    uses: Sequence[Ints]  # for each term, its tokens

    @classmethod
    def of(cls, texts: Sequence[str]) -> "_Corpus":
        plain = [unicodedata.normalize("NFC", text[:_READ]).lower() for text in texts]
        tokens = [[*_token().findall(text), ""] for text in plain]
        terms = categories(np.array([*chain.from_iterable(tokens)], object))[1]
        uses = np.split(np.argsort(terms, kind="stable"), np.bincount(terms).cumsum()[:-1])
        return cls(plain, terms, np.repeat(np.arange(len(plain)), [*map(len, tokens)]), uses)

    def as_written(self, first: int, length: int) -> str:
        text = self.text_of[first]
        skipped = first - int(self.text_of.searchsorted(text))
        found = [*islice(_token().finditer(self.texts[text]), skipped, skipped + length)]
        return " ".join(self.texts[text][found[0].start(1) : found[-1].end(1)].split())


def excerpt(text: str) -> str:
    """Its beginning, on one line."""
    line = " ".join(text[:_READ].split())
    return line if len(line) <= _SHOWN else f"{line[: _SHOWN - 1]}…"


def telling_words(texts: Sequence[str], labels: Ints) -> list[list[Word]]:
    """For each group, the words that far more of its texts hold than of the others, best first."""
    corpus = _Corpus.of(texts)
    telling = _telling_terms(*cross_cells(corpus.text_of, corpus.terms)[:2], labels)
    return [
        [*islice(_phrases(corpus, [term for term, *_ in terms], labels == group), MOST_WORDS)]
        for group, terms in enumerate(telling)
    ]


def telling_columns(matrix: Any, names: Sequence[str], labels: Ints) -> list[list[Word]]:
    """Likewise for a sparse matrix, whose rows hold a column where they are not 0."""
    row, column = matrix.nonzero()
    return [
        [Word(names[term], *shares) for term, *shares in terms[:MOST_WORDS]]
        for terms in _telling_terms(row, column, labels)
    ]


def _telling_terms(row: Ints, term: Ints, labels: Ints) -> list[list[tuple[int, float, float]]]:
    """For each group: terms, with the share of its rows and of the others that hold each.

    They are ranked by their part of the Kullback-Leibler divergence from all rows.
    """
    from scipy.special import bdtrc  # slow to import

    holding, slots = np.bincount(term), labels + 1  # noise first
    slot, term, count, _ = cross_cells(slots[row], term)
    size = np.bincount(slots)[slot]
    share, usual = count / size, holding[term] / len(labels)
    others = (holding[term] - count) / np.maximum(len(labels) - size, 1)
    kept = np.flatnonzero((share >= _LEAST_SHARE) & (share >= _LEAST_RATIO * others))
    kept = kept[bdtrc(count[kept] - 1, size[kept], usual[kept]) < _FALSE_ALARMS / len(count)]
    merit = (share[kept] * np.log(share[kept] / usual[kept])).round(9)
    kept = kept[np.argsort(-merit, kind="stable")]
    return [
        [(int(term[at]), float(share[at]), float(others[at])) for at in kept[slot[kept] == own]]
        for own in range(1, slots.max() + 1)
    ]


def _phrases(corpus: _Corpus, telling: list[int], inside: Array) -> Iterator[Word]:
    """Each telling term, joined to those that mostly stand beside it, as in "exchange rate"."""
    while telling:
        starts, length = corpus.uses[telling.pop(0)], 1
        for before in (False, True):
            while True:
                beside = corpus.terms[starts - 1 if before else starts + length]
                own = beside[inside[corpus.text_of[starts]]]
                terms, counts = np.unique(own, return_counts=True)
                commonest = int(terms[counts.argmax()])
                if commonest not in telling or counts.max() < _TOGETHER * len(own):
                    break
                telling.remove(commonest)
                starts, length = starts[beside == commonest] - before, length + 1
        holders = inside[np.unique(corpus.text_of[starts])]
        written = corpus.as_written(int(starts[inside[corpus.text_of[starts]]][0]), length)
        yield Word(
            written, float(holders.sum() / inside.sum()), float((~holders).sum() / (~inside).sum())
        )
