"""The pages as Chromium shows them, opened from disk."""

import pytest

# The lowest contrast, as WCAG defines it, between any text and the page behind it.
LEAST_CONTRAST = """() => {
  const light = (colour) => colour.match(/[\\d.]+/g).slice(0, 3)
    .map((c) => c / 255).map((c) => c <= 0.04045 ? c / 12.92 : ((c + 0.055) / 1.055) ** 2.4)
    .reduce((sum, c, i) => sum + c * [0.2126, 0.7152, 0.0722][i], 0.05);
  const paper = light(getComputedStyle(document.body).backgroundColor);
  return Math.min(...[...document.querySelectorAll("main *")].map((element) => {
    const style = getComputedStyle(element);
    const ink = light(element.tagName == "text" ? style.fill : style.color);
    return Math.max(ink / paper, paper / ink);
  }));
}"""
FAULTS = """() => ({
  sideways: document.documentElement.scrollWidth > window.innerWidth,
  scripts: document.scripts.length,
  formulas: [...document.querySelectorAll("math")].filter((math) =>
    !(math instanceof MathMLElement) || !math.getBoundingClientRect().height
    || math.textContent.includes("\\\\")).length,
  undescribed: document.querySelectorAll("svg:not(:has(> title))").length,
  wordless: document.querySelectorAll(".badge:empty").length,
})"""


@pytest.fixture
def page(browser):
    with browser.new_context(viewport={"width": 390, "height": 800}, offline=True) as context:
        yield context.new_page()


def test_every_page_is_whole_offline_and_fits_a_phone(page, site):
    requests, complaints = [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: complaints.append(message.text))
    page.on("pageerror", complaints.append)
    paths = sorted(site.rglob("*.html"))
    for path in paths:
        page.goto(path.as_uri())
        page.evaluate("document.querySelectorAll('details').forEach((each) => each.open = true)")
        faults = page.evaluate(FAULTS)
        assert not any(faults.values()), (path.name, faults)
    assert requests == [path.as_uri() for path in paths]
    assert complaints == []


def test_a_metrics_bands_are_readable_on_a_phone(page, site):
    page.goto((site / "metrics/consensus.contrast.html").as_uri())
    boxes = [cell.bounding_box() for cell in page.locator(".bands td:nth-child(n+3)").all()]
    assert boxes
    assert all(box["width"] > 300 and box["x"] + box["width"] <= 390 for box in boxes)


@pytest.mark.parametrize(
    ("media", "scheme", "dark"),
    [("screen", "light", False), ("screen", "dark", True), ("print", "dark", False)],
)
def test_text_is_readable(page, site, media, scheme, dark):
    page.emulate_media(media=media, color_scheme=scheme)
    for name in ("index", "runs/stars", "metrics/consensus.contrast"):
        page.goto((site / f"{name}.html").as_uri())
        paper = page.evaluate("getComputedStyle(document.body).backgroundColor")
        assert (paper != "rgb(255, 255, 255)") == dark
        assert page.evaluate(LEAST_CONTRAST) >= 4.5


@pytest.mark.parametrize(("media", "width"), [("screen", 390), ("print", 718)])
def test_the_eval_page_never_overprints_or_loses_a_column(page, cli, workdir, media, width):
    names = [f"kmeans_on_scaled_columns_k={k}_restarts=10_很长的名字" for k in (2, 3, 4)]
    lines = [
        f"{name}\tc{row % (k + 2)}\ts{row}\n" for k, name in enumerate(names) for row in range(12)
    ]
    (workdir / "scan.tsv").write_text("".join(lines), "utf-8")
    (workdir / "known.tsv").write_text("".join(f"s{r}\ts{r + 4}\ts{r + 8}\n" for r in range(4)))
    words = "eval partition scan.tsv --input-format long --other known.tsv --report scan.html"
    assert cli(*words.split()).code == 0
    page.set_viewport_size({"width": width, "height": 800})
    page.emulate_media(media=media)
    page.goto((workdir / "scan.html").as_uri())
    assert not any(page.evaluate(FAULTS).values())
    spilling = "(cells) => cells.filter((cell) => cell.scrollWidth > cell.clientWidth + 1).length"
    assert page.eval_on_selector_all("th, td", spilling) == 0
    ticks = page.locator("svg").first.locator("text").all_text_contents()
    assert [f"k={k}" in tick for k, tick in zip((2, 3, 4), ticks, strict=False)] == [True] * 3
