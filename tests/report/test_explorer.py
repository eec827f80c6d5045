"""Each interaction of a run's report, in Chromium, at desktop and phone width."""

from dataclasses import replace

import numpy as np
import pytest
from playwright.sync_api import expect

from starfold.record.treatments import Treatment
from starfold.report.run_page import render_run

A4 = {"width": 718, "height": 1047}  # in pixels, inside margins of 1 cm
MIXED = ("separated", "continuous", "undecided")
# How many pixels of the map have each of these colours at full strength.
INKED = """async (colours) => {
  await new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)));
  const canvas = document.querySelector("canvas");
  const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
  return colours.map((colour) => {
    const wanted = colour.match(/\\w\\w/g).map((hex) => parseInt(hex, 16));
    let found = 0;
    for (let i = 0; i < data.length; i += 4)
      found += data[i + 3] > 220 && wanted.every((value, c) => Math.abs(data[i + c] - value) < 4);
    return found;
  });
}"""
BEYOND_THE_PAGE = """() => [...document.querySelectorAll("th, td, svg, pre")]
  .filter((each) => each.getBoundingClientRect().right > window.innerWidth + 1).length"""
# The ticks of the next drawing: their values and places.
TICKS = """async () => {
  const [pen, ticks] = [document.querySelector("canvas").getContext("2d"), []];
  pen.fillText = (text, x, y) => pen.font.startsWith("11px") && ticks.push([Number(text), x, y]);
  document.querySelector("[data-zoom='0']").click();
  await new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)));
  return ticks;
}"""
BLUE, ORANGE, GREEN = "#0072b2", "#e69f00", "#009e73"


@pytest.fixture(scope="module")
def run(invented):
    names = ("fe_h", "mg_fe", "age", "mass")
    run = invented(4, names, borders=MIXED, group_names=["<b>T</b> cells", "B", "NK", "DC"])
    run.arrays["labels"][[40, 45]], run.arrays["levels"][:, [40, 45]] = -2, -2
    run.arrays["left_out"][[40, 45]] = "fails --where", "blank in <i>age"
    run.arrays["ids"][1] = "</script><img src=x>"
    run.arrays["map"][:, 1] = run.arrays["map"].max(axis=1) + 3  # alone, in a corner
    run.arrays["own_support"][1] = 0.75
    return run


@pytest.fixture(scope="module")
def address(run, tmp_path_factory):
    path = tmp_path_factory.mktemp("explorer") / "report.html"
    path.write_text(render_run(run), "utf-8")
    return path.as_uri()


@pytest.fixture(scope="module", params=[(1280, 800), (390, 800)], ids=["desktop", "phone"])
def tab(request, browser):
    width, height = request.param
    size = {"width": width, "height": height}
    with browser.new_context(viewport=size, offline=True, has_touch=width < 400) as context:
        context.set_default_timeout(10_000)
        yield context.new_page()


@pytest.fixture
def page(tab, address):
    complaints = []
    tab.on("pageerror", lambda error: complaints.append(error))
    tab.goto(address)
    tab.locator("#viewer").scroll_into_view_if_needed()
    yield tab
    assert complaints == []


def place_of(page, run, row):
    """Where the row lies on the canvas before any zoom, from the run's own map."""
    places, box = run.arrays["map"], page.locator("canvas").bounding_box()
    share = (places[:, row] - places.min(axis=1)) / np.ptp(places, axis=1)
    across, up = (share + 0.06) / 1.12
    return {"x": float(across * box["width"]), "y": float((1 - up) * box["height"])}


def chosen(page):
    """The marked links of the tables, and of the tree."""
    script = "(links) => links.map((link) => link.getAttribute('href'))"
    return [page.eval_on_selector_all(f"{at} [aria-current]", script) for at in ("table", "svg")]


def lit(page):
    return [count > 0 for count in page.evaluate(INKED, [BLUE, ORANGE, GREEN])]


def test_pointing_at_a_row_shows_its_id_group_and_support_as_text(page, run):
    corner = place_of(page, run, 1)
    page.locator("canvas").hover(position={"x": corner["x"], "y": corner["y"] + 12})
    expect(page.locator("#tip")).to_have_text(
        "</script><img src=x><b>T</b> cells at level 1support 75%"
    )
    assert page.locator("img").count() == 0
    page.locator("h1").hover()
    expect(page.locator("#tip")).to_be_hidden()


def test_a_row_is_found_by_its_id(page, run):
    page.get_by_label("Find a row").fill("row 17")
    expect(page.locator("#found")).to_contain_text("row 17 · B at level 1 · support")
    ring, canvas = (page.locator(name).bounding_box() for name in ("#ring", "canvas"))
    at = place_of(page, run, 17)
    assert ring["x"] + ring["width"] / 2 - canvas["x"] == pytest.approx(at["x"], abs=2)
    assert ring["y"] + ring["height"] / 2 - canvas["y"] == pytest.approx(at["y"], abs=2)
    page.get_by_label("Find a row").fill("OW 47")
    expect(page.locator("#found")).to_contain_text("first of 11 that contain it")
    page.get_by_label("Find a row").fill("nobody")
    expect(page.locator("#found")).to_contain_text("labels.csv")


@pytest.mark.parametrize("where", ["map", "tree", "table"])
def test_a_group_chosen_in_one_place_shows_in_all_three(page, run, where):
    anchor = f"#group-{run.record.level}-1"
    assert lit(page) == [True, True, True]
    press = "tap" if page.viewport_size["width"] < 400 else "click"
    if where == "map":
        getattr(page.locator("canvas"), press)(position=place_of(page, run, 17))
    else:
        getattr(page.locator(f"{'svg' if where == 'tree' else where} a[href='{anchor}']"), press)()
    assert chosen(page) == [[anchor], [anchor]]
    assert lit(page) == [False, True, False]
    expect(page.locator("#chosen")).to_contain_text("slice")
    expect(page.locator("canvas")).to_be_in_viewport()


def test_a_row_that_was_left_out_is_not_taken_for_another(page):
    for row, reason in ((40, "fails --where"), (45, "blank in <i>age")):
        page.get_by_label("Find a row").fill(f"row {row}")  # rows 400 to 459 contain these
        expect(page.locator("#found")).to_have_text(f"row {row} was left out: {reason}.")
        expect(page.locator("#ring")).to_be_hidden()


@pytest.mark.parametrize("where", ["canvas", "svg a[href='#group-1-1']", "#group-1-1"])
def test_a_second_click_clears_the_choice(page, run, where):
    at = place_of(page, run, 17) if where == "canvas" else None
    for marked in (["#group-1-1"], []):
        page.locator(where).click(position=at)
        assert chosen(page) == [marked, marked]


def test_the_level_still_shows_under_another_colouring(page):
    for name in ("Level 0: 2 groups", "kind"):
        page.get_by_label("Colour by").select_option(label=name)
    page.get_by_label("Find a row").fill("row 17")
    expect(page.locator("#tip")).to_contain_text("group 1 at level 0")
    expect(page.locator("#key")).to_contain_text("level 0")


def value_under(page, row):
    """What the ticks say of the place at which a row is drawn, across and up."""
    page.get_by_label("Find a row").fill(f"row {row}")
    ticks = page.evaluate(TICKS)
    ring, canvas = (page.locator(name).bounding_box() for name in ("#ring", "canvas"))
    x, y = (ring[side] + ring["width"] / 2 - canvas[side] for side in "xy")
    across = [(left, value) for value, left, top in ticks if top > canvas["height"] - 12]
    up = [(top, value) for value, left, top in ticks if top < canvas["height"] - 12]
    return [np.interp(at, *np.transpose(sorted(line))) for at, line in ((x, across), (y, up))]


def test_any_two_features_can_be_the_axes(page, run):
    expect(page.locator("#across")).to_have_value("Map x")
    page.locator("#across").select_option("mass")
    page.locator("#up").select_option("mg_fe")
    values = run.arrays["drawn.values"][[3, 1]]
    row = int(np.abs(values - np.median(values)).sum(axis=0).argmin())
    assert value_under(page, row) == pytest.approx(values[:, row], abs=0.1)
    expect(page.locator("#layout")).to_be_hidden()


def test_three_features_open_on_two_and_a_skewed_one_is_spread_out(browser, invented):
    run = invented()
    values = run.arrays["drawn.values"]
    values[0] = 10 ** np.linspace(0, 5, values.shape[1])
    values[1, 5], values[1, 6], values[1, 168] = np.nan, 1e9, np.median(values[1])
    record = replace(run.record, treatments=[Treatment("fe_h", "log")])
    with browser.new_context() as context:
        page = context.new_page()
        page.set_content(render_run(replace(run, record=record)))
        assert [page.input_value(side) for side in ("#across", "#up")] == ["fe_h", "mg_fe"]
        across, up = value_under(page, 168)
        assert 0.5 < across / values[0, 168] < 2  # between ticks a decade apart
        assert up == pytest.approx(values[1, 168], abs=0.1)
        page.get_by_label("Find a row").fill("row 5")
        expect(page.locator("#ring")).to_be_hidden()


def test_a_small_group_is_drawn_over_a_large_one(browser, invented):
    run = invented(2, ("a", "b", "c", "d"))
    run.arrays["map"][:] = np.arange(440) // 3 % 4  # the last row at each place is group 0's
    run.arrays["levels"][0, -12:] = 0
    with browser.new_context() as context:
        page = context.new_page()
        page.set_content(render_run(run))
        assert lit(page) == [False, True, False]


def test_a_chosen_border_shows_its_valley_and_its_two_groups(page, run):
    page.locator(f"#border-{run.record.level}-0-1").click()
    expect(page.locator("#chosen .valley")).to_be_in_viewport()
    expect(page.locator("#chosen")).to_contain_text("separated")
    assert lit(page) == [True, True, False]


def test_the_map_is_coloured_by_level_support_class_or_column(page):
    menu, key = page.get_by_label("Colour by"), page.locator("#key")
    page.get_by_label("Find a row").fill("row 17")
    page.keyboard.press("Escape")
    menu.select_option(label="Level 0: 2 groups")
    assert lit(page) == [True, True, False]
    for name, shown in (("Support", "100%"), ("kind", "odd"), ("mg_fe", "≥")):
        menu.select_option(label=name)
        expect(key).to_contain_text(shown)
        assert lit(page)[0] == (name == "kind")
    menu.select_option(label="kind")
    page.get_by_label("Find a row").fill("row 17")
    expect(page.locator("#found")).to_contain_text("kind: odd")


def test_a_row_shows_its_value_in_the_column_that_colours_the_map(page, run):
    page.get_by_label("Colour by").select_option(label="mg_fe")
    page.get_by_label("Find a row").fill("row 17")
    shown = float(page.locator("#found").inner_text().partition("mg_fe: ")[2])
    values = run.arrays["drawn.values"][run.arrays["drawn.features"].tolist().index("mg_fe")]
    own = values[run.arrays["drawn.rows"].searchsorted(17)]
    assert shown == pytest.approx(own, abs=np.ptp(values) / 4000)


def test_zooming_and_dragging_move_the_rows(page):
    def ring():
        page.evaluate(INKED, [])
        box, canvas = (page.locator(name).bounding_box() for name in ("#ring", "canvas"))
        middles = [(b["x"] + b["width"] / 2, b["y"] + b["height"] / 2) for b in (box, canvas)]
        return np.subtract(*middles)

    page.get_by_label("Find a row").fill("row 17")
    whole = ring()
    page.get_by_label("Zoom in").click()
    assert ring() == pytest.approx([0, 0], abs=2)  # zooming keeps a found row in view
    box = page.locator("canvas").bounding_box()
    page.mouse.move(box["x"] + 100, box["y"] + 100)
    page.mouse.down()
    page.mouse.move(box["x"] + 110, box["y"] + 108)
    page.mouse.up()
    assert ring() == pytest.approx([10, 8], abs=2)
    page.keyboard.down("Control")
    page.mouse.wheel(0, 2000)
    page.keyboard.up("Control")
    expect(page.locator("canvas")).not_to_have_class("zoomed")
    assert ring() == pytest.approx(whole, abs=2)


def test_the_keyboard_reaches_everything(page, run):
    page.get_by_label("Colour by").focus()
    for key in ("Tab", *"row", "Space", "1", "7", *["Tab"] * 3, "+"):
        page.keyboard.press(key)
    expect(page.locator("canvas")).to_have_class("zoomed")
    for key in ("0", "Escape", "ArrowRight", "Enter"):
        page.keyboard.press(key)
    row = int(page.locator("#found").inner_text().split()[1])
    assert chosen(page)[0] == [f"#group-{run.record.level}-{run.arrays['labels'][row]}"]
    reached = []
    for _ in range(30):
        page.keyboard.press("Tab")
        reached.append(page.evaluate("document.activeElement.getAttribute('href')"))
        if reached[-1] == "#group-0-1":
            break
    assert {f"#group-{run.record.level}-3", f"#border-{run.record.level}-2-3"} < set(reached)
    page.keyboard.press("Enter")
    assert chosen(page) == [["#group-0-1"], ["#group-0-1"]]
    expect(page.locator("#group-0-1")).to_be_visible()


def test_the_first_screen_holds_the_verdict_the_next_step_the_map_and_the_groups(page):
    page.evaluate("scrollTo(0, 0)")
    wide = page.viewport_size["width"] > 400
    for part in (".verdict h2", ".next", *["canvas", ".groups >> nth=0"] * wide):
        expect(page.locator(part)).to_be_in_viewport(ratio=1)
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_without_scripts_the_page_reads_whole(browser, address):
    with browser.new_context(java_script_enabled=False) as context:
        page = context.new_page()
        page.goto(address)
        expect(page.locator("#viewer svg")).to_be_visible()
        expect(page.locator(".borders .valley").first).to_be_visible()
        assert page.locator("canvas, select, input, button").filter(visible=True).count() == 0
        page.locator("svg a[href='#group-0-1']").click()
        expect(page.locator("#group-0-1")).to_be_in_viewport()


def test_on_a4_the_map_is_still_and_no_column_is_lost(browser, invented):
    names = [f"a class with a long name {number}" for number in range(40)]
    with browser.new_context(viewport=A4) as context:
        page = context.new_page()
        page.set_content(render_run(invented(14, names, borders=MIXED)))
        page.emulate_media(media="print")
        expect(page.locator("#viewer svg")).to_be_visible()
        expect(page.locator("canvas")).to_be_hidden()
        assert page.locator("details tr").first.evaluate("(row) => row.checkVisibility()")
        assert page.evaluate(BEYOND_THE_PAGE) == 0
