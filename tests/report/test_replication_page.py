"""The page of a replication, as Chromium shows it."""

import numpy as np
import pandas as pd
import pytest

import starfold

ODD = "<script>alert(1)</script>很长" + "W" * 120
SPILLING = """() => [...document.querySelectorAll("th, td, dd, h1, h2, h3")].filter((each) =>
  each.scrollWidth > each.clientWidth + 1 || each.getBoundingClientRect().right > innerWidth
).map((each) => each.textContent)"""


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    """Eight patients. Treatment raises one column everywhere, loses a group and adds another."""
    rng, frames = np.random.default_rng(0), []
    for patient in range(8):
        for treated in (0, 1):
            kind = rng.choice([0, 1, 2 + treated], 90)
            frame = pd.DataFrame(rng.normal(size=(90, 4)) + 10 * np.eye(4)[kind]).add_prefix("x")
            frame[f"{ODD} level"] = rng.normal(2 * treated, size=90)
            named = np.array([ODD, "B cells", "T cells", "other"])[kind]
            frames.append(frame.assign(kind=named, arm=["ctrl", ODD][treated], who=f"P{patient}"))
    table, config = pd.concat(frames), starfold.Config(calibrate=False)
    result = starfold.audit(
        table[table.arm == "ctrl"], "kind", config, columns=["x0", "x1", "x2", "x3"]
    )
    folder = tmp_path_factory.mktemp("replication")
    starfold.replicate(result, table[table.arm != "ctrl"], unit="who").save(folder / "two")
    starfold.replicate(result, table, by="arm", unit="who").save(folder / "by")
    return folder


@pytest.mark.parametrize("name", ["two", "by"])
@pytest.mark.parametrize(("media", "width"), [("screen", 390), ("screen", 1200), ("print", 718)])
def test_it_is_offline_and_nothing_spills(browser, path, name, media, width):
    requests, uri = [], (path / name / "report.html").as_uri()
    with browser.new_context(viewport={"width": width, "height": 800}, offline=True) as context:
        page = context.new_page()
        page.on("request", lambda request: requests.append(request.url))
        page.emulate_media(media=media)
        page.goto(uri)
        assert requests == [uri] and page.locator("script").count() == 0
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        assert page.evaluate(SPILLING) == []
        assert page.locator("svg:not(:has(> title))").count() == 0
        assert page.locator("h2").first.inner_text() == "The whole sample has moved"
        assert page.locator(".slopes svg").first.locator("path:not(.dot)").count() == 8
        if media == "print":
            assert 1 <= page.pdf(format="A4").count(b"/Type /Page\n") <= 4


def test_it_leads_with_what_returned_moved_and_is_new(path, words):
    lead = words((path / "two/report.html").read_text("utf-8")).split("The run's rows")[0]
    assert "level rose" in lead and "Not replicated: group T cells, with next to no rows" in lead
    assert "New 0 has" in lead and "high x3" in lead and "8 values of who, paired" in lead
