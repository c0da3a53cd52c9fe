import csv
import io
import sys

import pytest

import plain_tictactoe as plain
from in_process import command, command_json, refusal
from support import noughts, run, write_params

pytestmark = pytest.mark.slow


def test_help_imports_nothing_heavy(tmp_path):
    code = "import sys, noughts.cli.app; print(*sys.modules)"
    loaded = set(run(sys.executable, "-c", code, cwd=tmp_path).stdout.split())
    assert not loaded & {"numpy", "numba", "pandas", "pydantic", "torch", "sklearn", "mlflow"}


def test_export_gives_legal_probabilities(tmp_path):
    header, *rows = csv.reader(io.StringIO(command("export", "perfect", cwd=tmp_path)))
    assert header == ["board", *(f"p{cell}" for cell in range(9))]
    assert len({row[0] for row in rows}) == 4520
    for board, *chances in rows:
        assert sum(float(chances[cell]) for cell in plain.optimal_moves(board)) == pytest.approx(1)


def test_export_values(tmp_path):
    lines = command("export", "perfect", "--values", cwd=tmp_path).splitlines()
    assert lines[0].startswith("board,v,q0,")
    assert "xx.oo....,1.0,,,1.0,,,0.0,-1.0,-1.0,-1.0" in lines


def test_grade(tmp_path):
    card = command_json("grade", "heuristic_classic", cwd=tmp_path)
    assert (card["win_rate_x"], card["worst_case_o"]) == (pytest.approx(111 / 128), -1)
    assert "92.32% optimal" in command("grade", "heuristic_classic", cwd=tmp_path)


def test_agents_says_which_are_not_trained_yet(tmp_path):
    write_params(tmp_path, tabular={"mine": {}})
    ready = {agent["name"]: agent["ready"] for agent in command_json("agents", cwd=tmp_path)}
    assert (ready["perfect"], ready["mine"]) == (True, False)
    assert "Run `dvc repro`" in refusal("grade", "mine", cwd=tmp_path)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["grade", "perfekt"], "Did you mean 'perfect'?"),
        (["export", "random", "--values"], "keeps no values"),
        (["track"], "No params.yaml"),
    ],
)
def test_bad_input(tmp_path, arguments, message):
    done = noughts(*arguments, cwd=tmp_path, status=2)
    assert message in done.stderr
    assert done.stdout == ""
