"""The project's checks. Plain `nox` runs lint, types and tests; `nox --list` shows the rest."""

import shutil
import sys
import tempfile
from pathlib import Path

import nox

nox.options.sessions = ["lint", "types", "tests"]
nox.options.default_venv_backend = "uv|virtualenv"
nox.options.error_on_missing_interpreters = True

ROOT = Path(__file__).resolve().parent
OLDEST_PYTHON = "3.11"
NEWEST_PYTHON = "3.15"
NEWEST_WITH_EXTRAS = "3.14"  # h5py and hdbscan have no wheels for a later one
# The whole suite needs every extra, so on a later Python it steps back. None is the running one.
WITH_EXTRAS = (
    NEWEST_WITH_EXTRAS if sys.version_info.minor > int(NEWEST_WITH_EXTRAS.split(".")[1]) else None
)
EXTRAS = ".[astro,bio,excel,cluster,reference]"
# The tests that lean most on other libraries.
READER_TESTS = [
    "tests/tables",
    "--ignore=tests/tables/test_registry.py",
    "--ignore=tests/tables/test_fuzzing.py",
]
RUN_TESTS = [
    "tests/api/test_result.py",
    "tests/api/test_run_command.py",
    "tests/api/test_store.py",
    "tests/base/test_workers.py::test_a_pool_can_start_while_another_thread_imports",
    "tests/report/test_figures.py",
    "tests/report/test_run_page.py",
]


def install(session: nox.Session, *packages: str) -> None:
    # uv compiles no bytecode, so unless Python may keep its own every process starts slowly.
    session.env["PYTHONDONTWRITEBYTECODE"] = None
    session.install("--constraint", "constraints.txt", *packages)


def run_table(session: nox.Session, table: str, *options: str, **env: str | None) -> None:
    session.run("starfold", "run", table, *options, "--out", table, env={"PYTHONPATH": None, **env})
    if "</html>" not in Path(table, "report.html").read_text(encoding="utf-8"):
        session.error(f"the report on {table} is incomplete")


@nox.session
def lint(session: nox.Session) -> None:
    """Check style, format and the direction of imports, and the report's script."""
    install(session, "ruff", "import-linter", "deno")
    script, offline = "templates/explorer.js", {"DENO_NO_UPDATE_CHECK": "1"}
    session.run("deno", "lint", script, env=offline)
    session.run("deno", "fmt", "--check", "--line-width=100", script, env=offline)
    session.run("ruff", "check")
    session.run("ruff", "format", "--check")
    session.run("lint-imports", "--no-cache", "--no-logo")


@nox.session(python=WITH_EXTRAS)
def types(session: nox.Session) -> None:
    """Check the source with strict mypy."""
    install(session, "--editable", ".[dev]")
    session.run("mypy")


@nox.session(python=WITH_EXTRAS)
def tests(session: nox.Session) -> None:
    """Run the tests; arguments after -- go to pytest."""
    install(session, "--editable", ".[dev]")
    session.run("pytest", "--numprocesses=auto", "--dist=loadfile", *session.posargs)


@nox.session(reuse_venv=False)
@nox.parametrize("source", ["wheel", "git"], ids=["wheel", "git"])
def installed(session: nox.Session, source: str) -> None:
    """Install without extras, then run digits from an empty folder."""
    with tempfile.TemporaryDirectory() as scratch:
        if source == "wheel":
            install(session, "build")
            session.run("python", "-m", "build", "--outdir", scratch, silent=True)
            install(session, str(*Path(scratch).glob("*.whl")))
        else:
            install(session, f"starfold @ git+{ROOT.as_uri()}")
        with session.chdir(scratch):
            run_table(session, "digits", "--no-calibration", STARFOLD_DATA=None)


@nox.session(python=NEWEST_PYTHON, reuse_venv=False)
def newest(session: nox.Session) -> None:
    """Run the main job with the newest Python and libraries; arguments after -- go to pytest."""
    session.install("--editable", ".")
    try_versions(session, ["digits", "apogee"], RUN_TESTS)


@nox.session(python=NEWEST_WITH_EXTRAS, reuse_venv=False)
def newest_extras(session: nox.Session) -> None:
    """Test the readers with the newest version of every extra; arguments after -- go to pytest."""
    session.install("--editable", EXTRAS)
    try_versions(session, [], READER_TESTS)


@nox.session(python=OLDEST_PYTHON, venv_backend="uv", reuse_venv=False)
def oldest(session: nox.Session) -> None:
    """Run the main job with the lowest declared versions; arguments after -- go to pytest."""
    session.install("--resolution", "lowest-direct", "--editable", EXTRAS)
    try_versions(session, ["digits", "apogee"], READER_TESTS + RUN_TESTS)


def try_versions(session: nox.Session, tables: list[str], tests: list[str]) -> None:
    session.install("pytest", "hypothesis", "playwright")
    session.env["PYTHONDONTWRITEBYTECODE"] = None
    # Two versions of numba would overwrite each other's cache in the checkout.
    session.env["NUMBA_CACHE_DIR"] = str(Path(session.create_tmp()).resolve())
    with tempfile.TemporaryDirectory() as scratch, session.chdir(scratch):
        for table in tables:
            run_table(session, table)
    session.run("pytest", "--quiet", "--disable-warnings", *(session.posargs or tests))


@nox.session
def check(session: nox.Session) -> None:
    """Rerun recorded cases against their baselines; arguments after -- go to `starfold check`."""
    install(session, "--editable", ".")
    session.run("starfold", "check", *session.posargs)


@nox.session
def site(session: nox.Session) -> None:
    """Build the site under reports/ from the recorded runs."""
    install(session, "--editable", ".")
    session.run("starfold", "report", *session.posargs)


@nox.session
def notebooks(session: nox.Session) -> None:
    """Execute the tutorials, and leave their files as they are."""
    install(session, "--editable", ".[notebooks]")
    paths = sorted((ROOT / "docs/notebooks").glob("*.ipynb"))
    if not paths:
        session.error("docs/notebooks holds no notebook")
    with tempfile.TemporaryDirectory() as scratch, session.chdir(scratch):
        session.run("jupyter", "execute", *(shutil.copy(path, scratch) for path in paths))


@nox.session(python=WITH_EXTRAS)
def speed(session: nox.Session) -> None:
    """Measure time and peak memory with asv; `-- --quick` runs each once on a small input."""
    install(session, "--editable", ".[reference,bio]", "asv")
    arguments, quick = session.posargs, "--quick" in session.posargs
    if quick:  # each peakmem_ benchmark repeats the call of a time_ one
        arguments = [*arguments, "--bench", r"\.(time|track)_"]
    with session.chdir("bench"):
        session.run("asv", "machine", "--yes", silent=True)
        command = ["asv", "run", "--python=same", "--show-stderr", *arguments]
        session.run(*command, env={"STARFOLD_SPEED_QUICK": str(int(quick))})
