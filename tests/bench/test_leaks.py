"""Nothing private reaches a committed record or a page of the site."""

import json
import re
import shutil
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import starfold as library
from starfold.bench.suite import read_suite
from starfold.record.profiles import Gene, Markers
from starfold.record.public import slim
from starfold.record.schema import Run

ID, TOKEN, FOLDER, CODE = "Person99", "hunter2token", "/srv/secretplace", "-31337"
ROW = {"x": 73519.25, "y": 86427.25, "dose": 62983.25}  # of the one row in a group of its own
# Pages round numbers to three digits or more, and may group or scale them.
VALUES = r"(?<![\w.-])((73,?5|86,?4|62,?9|63,?0)\d\d(\.\d+)?|(7\.35|8\.64|6\.3|6\.29)\d*e\+?0?4)\b"
WORDS = (ID, TOKEN, FOLDER, CODE, "star-1", "raredisease")
SUITE = f"""
[cases.people]
table = "TABLE"
config = {{ n_trials = 3, n_refits = 4, calibrate = false }}

[cases.people.options]
labels = "mine"
truth = "kind"
against = ["dose", "site"]
where = "name != '{ID}'"
missing = ["{CODE}"]

[methods.script]
command = ["{{python}}", "tell.py", "{{table}}", "{{labels}}", "--key={TOKEN}", "{FOLDER}/model"]
scaling = "none"

[methods.raises]
function = "mine:fail"
params = {{ key = "{TOKEN}", cache = "{FOLDER}", skip = {{ {ID} = true }} }}
scaling = "none"

[methods.works]
function = "mine:cluster"
params = {{ key = "{TOKEN}" }}
scaling = "none"
evidence = true

[benchmarks.all]
tables = ["people"]
methods = ["script", "raises", "works"]
"""
METHODS = """
def cluster(X, seed, key):
    return (X[:, 0] > 4) + 1 * (X[:, 0] > 1000)

def fail(X, seed, **params):
    raise ValueError(f"{params} at {X[-1].tolist()}")
"""
SCRIPT = "import sys; sys.exit(f'{sys.argv} {open(sys.argv[1]).readlines()[-1]}')"


def people():
    rng, kind = np.random.default_rng(0), np.arange(120) % 2
    table = pd.DataFrame(rng.normal(8 * kind[:, None], 1, (120, 3)).round(3), columns=list(ROW))
    table["name"] = [ID, *(f"star-{row}" for row in range(1, 120))]
    table["mine"] = table["kind"] = table["site"] = np.array(["low", "high"])[kind]
    table.loc[119, [*ROW, "mine", "kind"]] = [*ROW.values(), "star-119", "raredisease"]
    table.loc[5, "y"] = float(CODE)
    return table


def edit(path, old, new):
    assert old in Path(path).read_text()
    Path(path).write_text(Path(path).read_text().replace(old, new))


def leaks(*folders):
    found = {}
    for path in (path for folder in folders for path in Path(folder).rglob("*.*")):
        if zipfile.is_zipfile(path):
            with np.load(path) as arrays:
                text = str([array.tolist() for array in arrays.values()])
        else:  # less the drawings' coordinates and encoded images, and the digests
            text = re.sub(r' d="[^"]*"|base64,[^"]*|\b[0-9a-f]{8,}\b', "", path.read_text("utf-8"))
        words = [word for word in (*WORDS, str(Path.cwd())) if word in text]
        if words := words + [match[0] for match in re.finditer(VALUES, text)]:
            found[str(path)] = words
    return found


@pytest.fixture(scope="module")
def _recorded(tmp_path_factory, starfold):
    root = tmp_path_factory.mktemp("recorded")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(root)
        people().to_csv("people.csv", index=False)
        Path("mine.py").write_text(METHODS)
        Path("tell.py").write_text(SCRIPT)
        Path("bench").mkdir()
        Path("bench/suite.toml").write_text(SUITE.replace("TABLE", str(root / "people.csv")))
        said, suite = starfold("bench").stdout, read_suite()
        for plan in suite.select([]):  # --accept would refuse the methods that fail
            suite.set_baseline(plan, suite.current(plan).name)
        return root, said


@pytest.fixture
def recorded(_recorded, monkeypatch):
    """Work in that repository, and give what `bench` printed. The suite is put back after."""
    monkeypatch.chdir(_recorded[0])
    suite = Path("bench/suite.toml").read_text()
    yield _recorded[1]
    Path("bench/suite.toml").write_text(suite)


def test_what_was_planted_is_in_no_record_and_on_no_page(recorded, starfold):
    assert TOKEN in recorded and FOLDER in recorded and str(ROW["x"]) in recorded
    edit("bench/suite.toml", f"'{ID}'", f"'{ID}' and name != 'star-11'")
    edit("bench/suite.toml", TOKEN, f"{TOKEN}2")
    assert starfold("bench").exit_code == starfold("report").exit_code == 0
    assert "options.where changed" in Path("reports/cases/people.html").read_text("utf-8")
    page = Path("reports/benchmarks/all.html").read_text("utf-8")
    assert "exited with code 1" in page and "ValueError in mine.py, line 6" in page
    assert list(Path("reports/runs").glob("all-people-works*"))
    assert leaks("bench/results", "reports") == {}


def test_a_site_of_full_runs_holds_none_of_it(tmp_path, monkeypatch, starfold, quick):
    from sklearn.cluster import KMeans
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import FunctionTransformer

    monkeypatch.chdir(tmp_path)
    people().to_csv("people.csv", index=False)
    options = {"against": "dose", "truth": "kind", "where": f"name != '{ID}'", "missing": CODE}
    flags = [f"--{name}={value}" for name, value in options.items()]
    starfold("audit", tmp_path / "people.csv", "--labels=mine", *flags, "--out=audit")
    step = FunctionTransformer(lambda X, key: X, kw_args={"key": TOKEN + FOLDER})
    library.validate(people(), make_pipeline(step, KMeans(2)), quick, **options).save("validated")
    private = leaks("audit", "validated")
    assert {ID, CODE, str(ROW["x"])} <= {*private["audit/record.json"]}
    assert TOKEN in private["validated/record.json"]

    assert starfold("report", "audit", "validated").exit_code == 0
    for name in ("audit", "validated"):
        library.Result(slim(library.load(name).run)).save(f"slim/{name}")
    assert leaks("reports", "slim") == {}


@pytest.mark.parametrize(
    ("name", "old", "new", "told"),
    [
        ("people", f"'{ID}'", "'star-2'", "options.where changed"),
        ("people", f'"{CODE}"', f'"{CODE}", "{ROW["y"]}"', "options.missing changed"),
        ("all", f"--key={TOKEN}", "--key=other", "script has changed (command changed)"),
        ("all", f'cache = "{FOLDER}"', 'cache = "/"', "raises has changed (params.cache changed)"),
    ],
)
def test_check_still_tells_what_was_changed(recorded, starfold, name, old, new, told):
    edit("bench/suite.toml", old, new)
    checked = starfold("check", name, *["--method", told.split()[0]] * (name == "all"))
    assert checked.exit_code == 4 and told in checked.stdout


def test_check_passes_on_digests(recorded, starfold):
    edit("bench/suite.toml", f'["{CODE}"]', f'["{CODE}", "{CODE}"]')
    assert starfold("check", "people").exit_code == 0
    assert "1 cell equal to" in starfold("check", "all", "--method", "raises").stdout


def test_what_an_earlier_release_recorded_goes_no_further(tmp_path, monkeypatch, starfold):
    monkeypatch.chdir(
        shutil.copytree(Path(__file__).parents[1] / "promises/format2", tmp_path / "r")
    )
    kept = Path(starfold("bench", "ranking", "--keep").stdout.splitlines()[0].split()[-1])
    assert json.loads((kept / "benchmark.json").read_text())["cells"][2]["status"] == "failed"
    edit("bench/suite.toml", "snr > 35", "snr > 40")
    assert starfold("report").exit_code == 0
    for path in [kept / "benchmark.json", *Path("reports").rglob("*.html")]:
        assert not re.search("no licence|snr (>|&gt;) (35|40)", path.read_text("utf-8")), path


@pytest.mark.parametrize("few", [1, 9, 10])
@pytest.mark.parametrize("label", [1, -1], ids=["group", "noise"])
def test_under_ten_rows_get_no_statistics(quick, few, label):
    labels = np.where(np.arange(120) < 120 - few, 0, label)
    table = people().assign(kind="same")[[*ROW, "kind", "site"]]
    run = library.audit(table, labels, quick, truth="kind", against=["dose", "site"]).run
    markers = [
        Markers(group.label, None, [Gene("G", 1, 2, 1, 1, 1)]) for group in run.record.groups
    ]
    run = Run(replace(run.record, markers=markers), run.arrays)
    public, shown = slim(run).record, few >= 10
    dose, site = sorted(public.profiles, key=lambda profile: profile.column)
    assert bool(public.markers) == bool(dose.quartiles[1]) == shown
    assert sum(site.counts[1]) == sum(public.cross_table.counts[1]) == few * shown
    assert {each.others_median is not None for each in public.groups[0].properties} == {shown}
    assert all(bool(group.properties) == shown for group in public.groups[1:])
    assert slim(slim(run)).record == public


@pytest.mark.parametrize("whole", [False, True])
def test_the_ends_of_a_histogram_are_no_rows_cells(quick, whole):
    limits = []
    for lowest in (-5001, -5002):
        table = (1000 * people()[["x", "y"]][6:100]).round() + (0 if whole else 0.5)
        table.iloc[0] = lowest
        run = library.audit(table, np.arange(94) % 2, quick).run
        limits.append(slim(run).arrays["figure.copies.limits"])
    assert np.array_equal(*limits)
