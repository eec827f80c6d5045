"""The README quotes a study as [0.5](bench/results/studies/NAME.json "KEY in its headline")."""

import re
from pathlib import Path

import pytest

from starfold.record.study import read_study

ROOT = Path(__file__).parents[2]
QUOTE = re.compile(r'\[(-?[\d,.]+)(%?)[^\]]*\]\(bench/results/studies/(\w+)\.json\s+"([^"]+)"\)')


def misquoted(readme, headline_of):
    """The keys whose figure is not the recorded one, rounded as it is printed."""
    wrong = []
    for figure, percent, study, key in QUOTE.findall(readme):
        recorded = headline_of(study)[key] * (100 if percent else 1)
        if f"{recorded:.{len(figure.partition('.')[2])}f}" != figure.replace(",", ""):
            wrong.append(key)
    return wrong


@pytest.mark.parametrize(
    ("figure", "wrong"), [("0.56", []), ("56.3%", []), ("0.57", ["mean"]), ("0.560 x", ["mean"])]
)
def test_a_misquoted_figure_is_caught(figure, wrong):
    readme = f'It is [{figure}](bench/results/studies/recovery.json "mean").'
    assert misquoted(readme, lambda study: {"mean": 0.5631}) == wrong


def test_the_readme_quotes_the_records(require):
    folder = ROOT / "bench/results/studies"
    recorded = {path.stem for path in folder.glob("*.json")}
    require(recorded, "needs the recorded studies")
    readme = (ROOT / "README.md").read_text("utf-8")
    assert QUOTE.findall(readme)
    quotes = readme + (ROOT / "docs/results.md").read_text("utf-8").replace("](../", "](")
    assert misquoted(quotes, lambda study: read_study(folder / f"{study}.json").headline) == []
