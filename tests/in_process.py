"""Runs a command in the tests' own process, which saves a second of imports each time."""

import contextlib
import json
from unittest.mock import patch

import pytest
from typer.testing import CliRunner

from noughts.cli.app import app
from noughts.support.errors import NoughtsError


def command(*arguments, cwd):
    """Returns what the command printed on standard output."""
    # A command adopts and kills the stray children of its process, and this one runs browsers too.
    with contextlib.chdir(cwd), patch("noughts.parallel.processes.adopt_orphans"):
        result = CliRunner().invoke(app, arguments, catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def command_json(*arguments, cwd):
    return json.loads(command(*arguments, "--json", cwd=cwd))


def refusal(*arguments, cwd):
    """Returns the message that a real process would print before it ended with status 2."""
    with pytest.raises(NoughtsError) as error:
        command(*arguments, cwd=cwd)
    return str(error.value)
