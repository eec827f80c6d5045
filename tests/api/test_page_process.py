"""The command's second process changes nothing but the time."""

import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

import starfold
from starfold.report.run_page import render_run

RUN = ["run", "stars.csv", "--config", "quick.toml", "--out", "run"]
TELLING = """
import atexit, sys
from starfold.cli.main import main
atexit.register(lambda: print("matplotlib" in sys.modules))
main()
"""


def assert_whole_report():
    expected = render_run(starfold.load("run").run, folder=Path("run"))
    assert Path("run/report.html").read_bytes() == expected.encode()


def page_process_of(command):
    while not (children := psutil.Process(command.pid).children()):
        assert command.poll() is None
        time.sleep(0.01)
    return children[0]


@pytest.mark.parametrize(("jobs", "draws_itself"), [("1", "True"), ("2", "False")])
def test_only_one_job_draws_in_the_runs_own_process(workdir, jobs, draws_itself):
    command = [sys.executable, "-c", TELLING, *RUN, "--jobs", jobs]
    assert subprocess.check_output(command, text=True).split()[-1] == draws_itself
    assert_whole_report()


def test_the_run_draws_its_report_if_the_second_process_dies(launch):
    command = launch(*RUN)
    page_process_of(command).kill()
    assert "Traceback" not in command.communicate()[1] and command.returncode == 0
    assert_whole_report()


def test_the_second_process_ends_with_a_killed_command(launch):
    command = launch(*RUN)
    orphan = page_process_of(command)
    command.kill()
    with suppress(psutil.NoSuchProcess):
        deadline = time.monotonic() + 60
        while orphan.status() != psutil.STATUS_ZOMBIE:  # ended, and yet to be reaped
            assert time.monotonic() < deadline
            time.sleep(0.05)
