from dataclasses import dataclass
from pathlib import Path

import pytest
from typer.testing import CliRunner

from starfold.base.errors import InputError
from starfold.cli.main import app


@dataclass
class Outcome:
    code: int
    stdout: str
    stderr: str

    @property
    def rows(self):
        header, *rows = (line.split("\t") for line in self.stdout.splitlines())
        return [dict(zip(header, row, strict=True)) for row in rows]


@pytest.fixture
def command(tmp_path, monkeypatch):
    """`command("p --other r", p=..., r=...)` writes the files and runs `eval partition`."""
    monkeypatch.chdir(tmp_path)

    def run(arguments, stdin=None, **files):
        for name, content in files.items():
            Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
        words = arguments.split() if isinstance(arguments, str) else arguments
        result = CliRunner().invoke(app, ["eval", "partition", *words], input=stdin)
        if isinstance(result.exception, InputError):
            return Outcome(1, result.stdout, result.stderr + str(result.exception))
        if not isinstance(result.exception, SystemExit | None):
            raise result.exception
        return Outcome(result.exit_code, result.stdout, result.stderr)

    return run
