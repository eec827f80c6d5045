"""Bring the figures that the manual quotes up to their records: python -m bench.studies.quotes

A quote is a link to a study or to a benchmark's folder, titled with a key of its headline:
[0.55](bench/results/studies/NAME.json "KEY") or [0.55](bench/results/NAME "METHOD SUITE").
"""

import re
from functools import cache
from pathlib import Path

from starfold.bench.suite import read_suite
from starfold.record.benchmark import read_benchmark
from starfold.record.study import read_study
from starfold.report.ranking import Results

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
QUOTE = re.compile(
    r"\[(?P<figure>-?[\d,.]*\d)(?=(?P<percent>%?)[^\]]*\]"
    r'\((?:\.\./)?bench/results/(?P<record>(?![\w/]*NAME)[\w/.]+)\s+"(?P<key>[^"]+)"\))'
)


@cache
def headline_of(record):
    suite = read_suite(ROOT)
    if record not in suite.benchmarks:
        return read_study(suite.results / record).headline
    return Results(read_benchmark(suite.baseline(suite.benchmarks[record]))).headline()


def requoted(text, headline_of=headline_of):
    """With each figure as recorded, rounded as it was printed."""

    def recorded(quote):
        value = headline_of(quote["record"])[quote["key"]] * (100 if quote["percent"] else 1)
        return f"[{value:,.{len(quote['figure'].partition('.')[2])}f}"

    return QUOTE.sub(recorded, text)


if __name__ == "__main__":
    for page in PAGES:
        page.write_text(requoted(page.read_text("utf-8")), "utf-8")
