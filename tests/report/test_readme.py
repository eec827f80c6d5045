"""The manual's figures are those of the records. `python -m bench.studies.quotes` mends them."""

import pytest

from bench.studies.quotes import PAGES, QUOTE, requoted


@pytest.mark.parametrize(
    ("figure", "right"), [("0.56", "0.56"), ("50.0%", "56.3%"), ("0.560 x", "0.563 x")]
)
@pytest.mark.parametrize("record", ["bench/results/studies/power.json", "../bench/results/board"])
def test_a_misquoted_figure_is_caught(figure, right, record):
    page = f'It is [{{}}]({record} "mean").'
    assert requoted(page.format(figure), lambda record: {"mean": 0.5631}) == page.format(right)


def test_the_manual_quotes_the_records():
    texts = [page.read_text("utf-8") for page in PAGES]
    assert QUOTE.search(texts[0])
    for text in texts:
        assert requoted(text) == text
