"""What each release gave its users must go on working. A folder here holds one release's pins.

Never edit the pins: they were written by the release itself.

    interface.json   its flags, public names, signatures, and settings with their defaults
    commands.json    commands, and the JSON that they printed in the sample project
    project.tar.xz   that project: a small sample of each stored format, and its MLflow store
    *.yaml           its params files
"""

import inspect
import json
import sys
import tarfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from ruamel.yaml import YAML

import noughts as api
from noughts.datasets.choices import DATASETS
from noughts.experiment.entries import Entry
from noughts.experiment.sections import SECTIONS
from noughts.experiment.tournament_entry import read_tournament
from noughts.learn.choices import LEARNERS
from noughts.scaffold.old_params import migrate_params
from noughts.search.choices import BUILT_IN
from noughts.search.migration import NEW_NAMES, upgrade_player
from noughts.search.settings import Search
from support import ROOT, client, noughts, noughts_json, run, runs, stage, write_params

RELEASE = Path(__file__).with_name("965b5a8")
INTERFACE = json.loads((RELEASE / "interface.json").read_text())
COMMANDS = json.loads((RELEASE / "commands.json").read_text())
RENAMED = NEW_NAMES | {"yardstick_games": "baseline_games"}


def unpack(folder):
    with tarfile.open(RELEASE / "project.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    return folder


@pytest.fixture(scope="module")
def sample(tmp_path_factory):
    """For the tests that change nothing."""
    return unpack(tmp_path_factory.mktemp("sample"))


def assert_holds(now, then, same_values):
    """All that was there still is, though there may be more."""
    if isinstance(then, dict):
        assert now.keys() >= then.keys()
        for key in then:
            assert_holds(now[key], then[key], same_values)
    elif isinstance(then, list) and same_values and then and isinstance(then[0], dict):
        for one, other in zip(now, then, strict=True):
            assert_holds(one, other, same_values)
    elif same_values:
        assert now == pytest.approx(then, abs=1e-6)
    elif None not in (now, then):
        assert type(now) is type(then)


@pytest.mark.slow
@pytest.mark.parametrize("pin", COMMANDS, ids=lambda pin: " ".join(pin["command"])[:40])
def test_a_command_prints_the_same_json(sample, pin):
    # The changelog's step: settings that are gone are renamed or removed.
    command = [upgrade_player(word, {}) for word in pin["command"]]
    printed, then = noughts_json(*command, cwd=sample), pin["json"]
    if pin["command"] == ["agents"]:
        # An agent may have learned more games, and there may be more agents.
        now = {agent["name"]: agent for agent in printed}
        printed = [
            now[a["name"]] | {"games": now[a["name"]]["games"][: len(a["games"])]} for a in then
        ]
    for row in then["metrics"] if pin["command"][0] == "compare" else []:
        # Corrected: no difference of two scores is beyond 1.
        row |= {
            end: np.clip(row[end], -1, 1)
            for end in ("low", "high")
            if row[end] and "score" in row["metric"]
        }
    assert_holds(printed, then, pin["same_values"])
    if "kept" in pin:
        # The moves that a classic net keeps. With none, the book has moved.
        assert sorted(move for move, row in printed["moves"].items() if row) == pin["kept"]
        assert pin["kept"] or printed["move"] == then["move"]


@pytest.mark.slow
@pytest.mark.parametrize("command", INTERFACE["flags"])
def test_a_command_takes_the_same_flags(tmp_path, command):
    usage = noughts(command, "--help", cwd=tmp_path, COLUMNS="200").stdout.split()
    assert set(INTERFACE["flags"][command]) <= set(usage)


def test_the_public_names_take_the_same_arguments():
    assert all(getattr(api, name).__name__ == name for name in INTERFACE["names"])
    for name, released in INTERFACE["signatures"].items():
        function = api.Agent.move if name == "Agent.move" else getattr(api, name)
        parameters = inspect.signature(function).parameters.values()
        now = [
            [p.name, p.kind.name, None if p.default is p.empty else repr(p.default)]
            for p in parameters
        ]
        assert now[: len(released)] == released
        assert all(default is not None for _, _, default in now[len(released) :])


@pytest.mark.parametrize("release", ["965b5a8", "f0fdeed"])
def test_stored_results_open_as_tables_and_figures(tmp_path, monkeypatch, release):
    with tarfile.open(RELEASE.with_name(release) / "project.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    monkeypatch.chdir(tmp_path)
    rate = "grade/optimal_move_rate"
    stored = json.loads((tmp_path / "models/q/record.json").read_text())
    assert api.results("q")[rate].mean() == pytest.approx(stored["metrics"][rate])
    curve = api.curves("q").groupby("step")[rate].mean()
    assert np.allclose(list(curve.items()), stored["curves"][rate])
    assert api.plot("q").axes[0].get_ylabel() == "Optimal moves"


def test_a_program_on_the_public_api(sample, monkeypatch):
    class Lowest:
        def probabilities(self, position: api.Position):
            return {position.legal[0]: 1}

    monkeypatch.chdir(sample)
    position = api.new_game("tictactoe", moves=["0", "3"]).play("1").play("4")
    facts = position.game, position.board, position.mover, position.result, position.legal
    assert facts == ("tictactoe", "xx.oo....", "x", None, ["2", "5", "6", "7", "8"])
    assert position.diagram() == "x x .\no o .\n. . ."
    assert {position: 1}[api.new_game(board="XX-/OO-/---")] == 1
    for given, name in (("perfect", "perfect"), (Lowest(), "Lowest")):
        agent = api.load_agent(given, seed=2)
        assert isinstance(agent, api.Agent)
        assert (agent.name, agent.game, agent.move(position, move_time=5)) == (
            name,
            "tictactoe",
            "2",
        )
    assert api.grade(Path("models/q")) | {"agent": "q"} == api.grade(api.load_agent("q"))
    assert api.match(Lowest(), "perfect", games=4, seed=2)["wins"] == 0
    with pytest.raises(api.NoughtsError):
        position.play("0")


@pytest.mark.slow
def test_a_table_exports_the_same(sample):
    assert noughts("export", "q", cwd=sample).stdout == (sample / "table.csv").read_text()


# For each class of settings in interface.json, the keys that choose it and that it needs.
REQUIRED = {
    "datasets": [{}, {"kind": "labelled"}, {"kind": "file"}],
    "tabular": [{"algorithm": "sarsa"}, {"algorithm": "value_iteration"}],
    "sklearn": [{"estimator": "sklearn.naive_bayes.BernoulliNB"}],
    "ultimate_nets": [{"kind": "cell"}],
    "tournaments": [{}, {"game": "ultimate"}],
}


@pytest.mark.parametrize("section", INTERFACE["settings"])
def test_each_setting_is_taken_and_keeps_its_default(tmp_path, section):
    def read(entry):
        project = write_params(tmp_path, **{section: {"entry": entry}})
        migrate_params(tmp_path)
        if section == "tournaments":
            return read_tournament(project, "entry").settings.model_dump()
        plugins = DATASETS if SECTIONS[section].makes == "dataset" else LEARNERS
        settings = Entry.read(project, section, "entry", plugins.choose).settings
        if section != "search":
            return settings.model_dump(mode="json")
        # Other guides and methods have the settings that this one does not use.
        defaults = {
            key: field.default
            for model in (Search, *BUILT_IN.values())
            for key, field in model.model_fields.items()
        }
        return defaults | settings.model_dump() | settings.search_config({}).as_dict()

    for then, keys in zip(INTERFACE["settings"][section], REQUIRED.get(section, [{}]), strict=True):
        required = dict.fromkeys(SECTIONS[section].needs, "models/none") | keys
        now = read(required)
        assert read(then | required).items() >= now.items()
        assert {
            RENAMED.get(key, key): value for key, value in (then | required).items()
        }.items() <= now.items()


def keys_of(params, path=""):
    found = {path}
    for key, value in params.items() if isinstance(params, dict) else []:
        found |= keys_of(value, f"{path}.{key}")
    return found


def test_the_shipped_params_keep_every_key():
    """`dvc exp run -S` can set only a key that the file has."""
    then, now = (YAML(typ="safe").load(folder / "params.yaml") for folder in (RELEASE, ROOT))
    renamed = {key for key in keys_of(then) if key.endswith(tuple(RENAMED))}
    assert keys_of(then) - renamed <= keys_of(now)


@pytest.mark.slow
def test_stored_datasets_nets_and_books_go_into_new_entries(tmp_path):
    project = unpack(tmp_path)
    migrate_params(project)
    params = YAML(typ="safe").load(project / "params.yaml")
    params["sklearn"] = {
        "bayes": {"estimator": "sklearn.naive_bayes.BernoulliNB", "dataset": "data/games"}
    }
    params["selfplay"]["more"] = params["selfplay"]["learner"] | {"start": "models/learner"}
    params["ultimate_nets"]["again"] = params["ultimate_nets"]["judge"] | {"epochs": 1}
    YAML().dump(params, project / "params.yaml")
    before = json.loads((project / "models/pruner/record.json").read_text())["metrics"]
    stage(project, "enumerate")
    for words in ("sklearn bayes", "selfplay more", "ultimate_nets again", "search pruner"):
        stage(project, *words.split())
    metrics = {
        name: json.loads((project / f"models/{name}/record.json").read_text())["metrics"]
        for name in ("bayes", "more", "again", "judge", "pruner")
    }
    rows = pd.read_parquet(project / "data/games/rows.parquet")
    assert (
        metrics["bayes"]["fit/train_rows"] + metrics["bayes"]["fit/held_out_rows"]
        == (~rows["noise"]).sum()
    )
    assert metrics["again"]["fit/train_rows"] == metrics["judge"]["fit/train_rows"]
    assert metrics["more"]["train/games"] == 50
    assert metrics["pruner"].keys() >= before.keys()
    assert metrics["pruner"]["search/moves_pruned"] == pytest.approx(
        before["search/moves_pruned"], abs=0.01
    )


@pytest.mark.slow
def test_a_games_file_replays(sample):
    moves = (sample / "games.txt").read_text().partition("#")[0].split()
    shown = noughts("play", "--replay", "games.txt", cwd=sample, stdin="\n" * 82).stdout
    assert "X: pruner   O: random" in shown
    assert f"Move {len(moves)} of {len(moves)}." in shown


@pytest.mark.slow
def test_an_mlflow_store_opens_with_its_runs_and_models(tmp_path):
    project = unpack(tmp_path)
    assert "up to date" in noughts("track", cwd=project).stdout
    (found,) = runs(project, "q")
    assert found.data.params["alpha"] == "0.5"
    assert len(client(project).get_metric_history(found.info.run_id, "grade/win_rate_x")) == 2
    program = """
import sys, mlflow, pandas
for run_id, board in zip(sys.argv[1::2], sys.argv[2::2]):
    model = mlflow.pyfunc.load_model(f"runs:/{run_id}/model")
    print(*model.predict(pandas.DataFrame({"board": [board]})))
"""
    asked = [found.info.run_id, "o...x....", runs(project, "pruner")[0].info.run_id, "." * 81]
    uri = f"sqlite:///{project}/mlflow.db"
    moves = run(sys.executable, "-c", program, *asked, cwd=project, MLFLOW_TRACKING_URI=uri).stdout
    pinned = {" ".join(pin["command"]): pin["json"] for pin in COMMANDS}
    expected = ("analyse q --moves 4 0", "analyse pruner --game ultimate")
    assert moves.split() == [pinned[command]["move"] for command in expected]
