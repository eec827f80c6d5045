"""The manual's figures are those of the records. `python -m bench.studies.quotes` mends them."""

import pytest

from bench.studies.quotes import PAGES, QUOTE, figure, requoted
from starfold.report.ranking import Results


@pytest.mark.parametrize(
    ("quoted", "right"),
    [("0.56", "0.56"), ("50.0%", "56.3%"), ("0.560 x", "0.563 x"), ("?.?", "0.6")],
)
@pytest.mark.parametrize("record", ["bench/results/studies/power.json", "../bench/results/board"])
def test_a_misquoted_figure_is_caught(quoted, right, record):
    page = f'It is [{{}}]({record} "mean").'
    assert requoted(page.format(quoted), lambda record: {"mean": 0.5631}.get) == page.format(right)


def test_a_figure_that_is_not_recorded_is_never_left_standing():
    page = '[{}](bench/results/board "lost")'
    assert requoted(page.format("0.56"), lambda record: {}.get) == page.format("?.??")


def test_a_key_picks_the_tables_the_score_and_the_reading(raced):
    scores = {"a": [[0.2, 0.4], [0.8, 0.8], [1.0, 1.0]]}
    results = Results(raced(scores, synthetic=["t2"], rejected={("t1", "a"), ("none", "a")}))
    expected = {
        "a real": 0.15,
        "a real labels": 0.55,
        "a real labels ari": 0.275,
        "a real least": 0.1,
        "a real tables": 2,
        "a synthetic": 1,
        "a t0 most": 0.4,
        "a all claims": 0,
        "a all labels claims": 2,
        "a t0 f1": None,
        "b real": None,
    }
    assert {key: figure(results, key) for key in expected} == pytest.approx(expected)


def test_the_manual_quotes_the_records():
    texts = [page.read_text("utf-8") for page in PAGES]
    assert QUOTE.search(texts[0])
    for text in texts:
        assert requoted(text) == text
