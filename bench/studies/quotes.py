"""Bring the figures that the manual quotes up to their records: python -m bench.studies.quotes

A quote is a link to a study or to a benchmark's folder, titled with a key:
[0.55](bench/results/studies/NAME.json "KEY") or [0.55](bench/results/NAME "METHOD TABLES WORD...").
TABLES is a suite, a table, `real`, `synthetic` or `all`. `figure` explains the words.
Write a figure that is yet to be recorded as ?.??, with the decimals that it should have.
"""

import re
import sys
from functools import cache
from pathlib import Path

from starfold.bench.suite import read_suite
from starfold.record.benchmark import read_benchmark
from starfold.record.study import read_study
from starfold.report.ranking import Results

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
QUOTE = re.compile(
    r"\[(?P<figure>-?[\d,.?]*[\d?])(?=(?P<percent>%?)[^\]]*\]"
    r'\((?:\.\./)?bench/results/(?P<record>(?![\w/]*NAME)[\w/.]+)\s+"(?P<key>[^"]+)"\))'
)
FIELDS = {"best": "best_recovery", "ari": "ari", "f1": "rare_f1"}


def figure(results, key):
    """Mean recovery, or None if the record lacks it. These words of a key ask for something else:

    `best`, `ari` or `f1` for another score; `least` or `most` for one end of its range over seeds;
    `claims`, `seconds` or `tables` for those; and `labels` for any of them without the verdict.
    """
    method, where, *words = key.split()
    groups = {"all": results.scored, **{name: [name] for name in results.scored}, **results.suites}
    tables = (groups | {part.kind: part.scored for part in results.parts}).get(where)
    if method not in results.record.methods or not tables:
        return None
    results = results.labels_alone if "labels" in words else results
    field = next((FIELDS[word] for word in words if word in FIELDS), "recovery")
    least, most = results.spread(field, method, tables) or (None, None)
    others = {
        "least": least,
        "most": most,
        "claims": (results.claims(method) or [None])[0],
        "seconds": results.mean("cpu_seconds", method, tables),
        "tables": len(tables),
    }
    asked = [others[word] for word in words if word not in (*FIELDS, "labels")]
    return asked[0] if asked else results.mean(field, method, tables)


@cache
def _figures_of(record):
    suite = read_suite(ROOT)
    if record not in suite.benchmarks:
        return read_study(suite.results / record).headline.get
    results = Results(read_benchmark(suite.baseline(suite.benchmarks[record])))
    return lambda key: figure(results, key)


def requoted(text, figures_of=_figures_of):
    """With each figure as recorded, rounded as it was printed."""

    def recorded(quote):
        value = figures_of(quote["record"])(quote["key"])
        decimals = len(quote["figure"].partition(".")[2])
        if value is None:
            return "[?" + f".{'?' * decimals}" * bool(decimals)
        return f"[{value * (100 if quote['percent'] else 1):z,.{decimals}f}"

    return QUOTE.sub(recorded, text)


if __name__ == "__main__":
    lacking = []
    for page in PAGES:
        page.write_text(text := requoted(page.read_text("utf-8")), "utf-8")
        lacking += [
            f"{q['record']}: {q['key']}" for q in QUOTE.finditer(text) if "?" in q["figure"]
        ]
    sys.exit("\n".join(["The records lack these figures:", *lacking]) if lacking else 0)
