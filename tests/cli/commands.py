"""Runs a command line and checks its exit code. Gives its JSON, or else all that it printed."""

import contextlib
import csv
import io
import json
import subprocess
import sys
from pathlib import Path
from unittest import mock

import pytest

from alframe.cli import main


def write(name, text):
    Path(name).write_text(text, encoding="utf-8")
    return Path(name)


def read(name, delimiter=","):
    with Path(name).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file, delimiter=delimiter))


def in_new_process(line, code=0, typed="", start=("-m", "alframe")):
    command = [sys.executable, *start, *line.split()]
    done = subprocess.run(command, capture_output=True, text=True, input=typed)
    assert done.returncode == code, done.stderr
    return json.loads(done.stdout) if "--json" in line else done.stdout + done.stderr


def cli(line, code=0):
    """In this process, which saves a second of imports. Only files carry over between calls."""
    with (
        mock.patch("sys.argv", ["alframe", *line.split()]),
        contextlib.redirect_stdout(io.StringIO()) as output,
        contextlib.redirect_stderr(io.StringIO()) as errors,
        pytest.raises(SystemExit) as ended,
    ):
        main()
    assert ended.value.code == code, errors.getvalue()
    text = output.getvalue()
    return json.loads(text) if "--json" in line else text + errors.getvalue()
