"""The real `dvc repro` on small params. Each test leaves the project built, for the next."""

import copy
import csv
import json
import re
import shutil
from pathlib import Path

import pytest
from mlflow import MlflowClient

from noughts.core.files import digest
from support import ROOT, SHIPPED, commit, copy_project, noughts, noughts_json, run, write_params

LEARNER = {"algorithm": "q_learning", "opponent": "models/self", "episodes": 3000, "alpha": 0.2}
SMALL = {
    "datasets": {"games": {"source": "models/vi", "games": 200, "noise": 0.5}},
    "tabular": {"vi": {"algorithm": "value_iteration", "opponent": "models/random"}, "q": LEARNER},
    "sklearn": {
        "forest": {
            "estimator": "sklearn.ensemble.RandomForestClassifier",
            "dataset": "data/games",
            "settings": {"n_estimators": 3},
        }
    },
    "torch": {"net": {"dataset": "data/games", "epochs": 3, "hidden": [16]}},
    "ultimate_datasets": {"expert": {"source": "models/mcts", "games": 40, "simulations": 20}},
    "ultimate_nets": {"judge": {"kind": "move_value", "dataset": "data/expert", "epochs": 1}},
    "selfplay": {
        "learner": {
            **{"start": "models/none", "hidden": 16, "generations": 2},
            **{"games": 120, "simulations": 10, "rating_games": 2, "yardstick_games": 4},
        }
    },
    "books": {"book": {"games": 50}},
    "search": {
        "pruner": {
            **{"net": "models/judge", "book": "models/book", "guide": "threshold"},
            **{"simulations": 20, "games": 4, "yardstick_games": 2},
        }
    },
    "tournaments": {
        "everyone": {"players": "all"},
        "duel": {"players": ["vi", "random"]},
        "league": {
            **{"game": "ultimate", "players": ["pruner", "mcts:simulations=5", "random"]},
            **{"games": 6, "anchor": "random"},
        },
    },
}
BUILT_IN = ["positions", "random", "perfect", "heuristic", "heuristic_classic"]


def repro(folder, *options, **variables):
    """The stages of entries that really ran."""
    output = run("dvc", "repro", *options, cwd=folder, **variables).stdout
    return set(re.findall(r"Running stage '\w+@(\w+)'", output))


def outputs(folder):
    files = [path for part in ("data", "models", "reports") for path in (folder / part).rglob("*")]
    return {path: digest(path) for path in files if path.is_file()}


def client(folder):
    return MlflowClient(f"sqlite:///{folder}/mlflow.db")


def runs(folder, name=None):
    experiment = client(folder).get_experiment_by_name("noughts").experiment_id
    found = client(folder).search_runs([experiment], order_by=["start_time ASC"])
    return [one for one in found if name in (None, one.info.run_name)]


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("projet d'été")
    copy_project(folder)
    write_params(folder, **SMALL)
    head = commit(folder)
    repro(folder, NOUGHTS_WORKERS="2")
    return folder, head


@pytest.fixture
def project(built):
    return built[0]


def test_every_result_has_one_finished_run(built):
    folder, head = built
    names = [name for section in SMALL.values() for name in section]
    assert sorted(one.info.run_name for one in runs(folder)) == sorted(BUILT_IN + names)
    assert {one.info.status for one in runs(folder)} == {"FINISHED"}
    assert {one.data.tags["mlflow.source.git.commit"] for one in runs(folder)} == {head}


def test_a_run_holds_params_grades_curves_and_artifacts(project, tmp_path):
    (found,) = runs(project, "q")
    assert found.data.params.items() >= {"alpha": "0.2", "epsilon": "0.1", "seed": "1"}.items()
    card = noughts_json("grade", "q", cwd=project / "models")
    for key in ("optimal_move_rate", "worst_case_x", "win_rate_o"):
        assert found.data.metrics[f"grade/{key}"] == card[key]
    for key in ("grade/optimal_move_rate", "train/exploring_return_x"):
        curve = client(project).get_metric_history(found.info.run_id, key)
        assert sorted(point.step for point in curve) == list(range(150, 3001, 150))
    model = client(project).download_artifacts(found.info.run_id, "model.npz", str(tmp_path))
    assert digest(Path(model)) == digest(project / "models/q/model.npz")


def test_all_families_share_their_grade_names(project):
    names = [
        {key for key in runs(project, name)[0].data.metrics if key.startswith("grade/")}
        for name in ("perfect", "vi", "q", "forest", "net")
    ]
    assert len(names[0]) > 15
    assert all(other == names[0] for other in names)


def test_an_agent_links_to_its_dataset(project):
    (dataset,), (agent,) = runs(project, "games"), runs(project, "forest")
    assert agent.data.tags["dataset.run_id"] == dataset.info.run_id
    assert agent.inputs.dataset_inputs[0].dataset.name == "games"
    assert agent.data.params["settings.n_estimators"] == "3"


def test_the_cross_table(project):
    with (project / "reports/tournaments/duel/cross_table.csv").open() as file:
        best, _ = csv.DictReader(file)
    card = noughts_json("grade", "vi", cwd=project)
    score = sum(card[f"win_rate_{seat}"] + card[f"draw_rate_{seat}"] / 2 for seat in "xo") / 2
    assert (best["player"], float(best["random"])) == ("vi", pytest.approx(score))


def test_ultimate_agents_are_measured_and_rated(project):
    (agent,), (league,), (net,) = (runs(project, name) for name in ("pruner", "league", "judge"))
    assert agent.data.tags["net.run_id"] == net.info.run_id
    metrics = agent.data.metrics
    assert (metrics["vs_mcts/games"], metrics["vs_random/games"]) == (4, 2)
    assert metrics["endgames/optimal_move_rate"] > metrics["endgames/optimal_by_chance"]
    assert league.data.metrics["elo/random"] == 0 < league.data.metrics["elo/pruner"]
    assert len((project / "reports/tournaments/league/games.txt").read_text().splitlines()) == 18
    assert (
        "not ultimate-count"
        in noughts("analyse", "pruner", "--game", "ultimate-count", cwd=project, status=2).stderr
    )


def test_each_generation_of_self_play_is_rated(project):
    (learner,) = runs(project, "learner")
    for key in ("train/loss", "rating/elo"):
        assert len(client(project).get_metric_history(learner.info.run_id, key)) == 2
    assert learner.data.metrics["vs_mcts/games"] == 4


def test_a_benchmark_runs_on_a_clock_and_is_tracked(project):
    shutil.copytree(ROOT / "benchmarks/selfplay", project / "benchmarks/selfplay")
    shutil.copy(ROOT / "benchmarks/dvc.yaml", project / "benchmarks")
    timed = {"game": "ultimate", "players": ["pruner", "champion"], "anchor": "pruner"}
    entries = {"selfplay": {}, "tournaments": {"timed": {**timed, "games": 2, "move_time": 1}}}
    text = json.dumps(SHIPPED.benchmarks().params | entries)
    (project / "benchmarks/benchmarks.yaml").write_text(text)
    repro(project, "benchmarks/dvc.yaml:tournaments@timed")
    noughts("track", cwd=project)
    assert (
        json.loads((project / "benchmarks/metrics/timed.json").read_text())["match"]["games"] == 2
    )
    assert runs(project, "timed")[0].data.params["move_time"] == "1.0"
    assert runs(project, "champion")[0].data.metrics["train/core_hours"] > 0
    shutil.rmtree(project / "benchmarks")


def test_nothing_to_do_adds_no_runs(project):
    before = len(runs(project))
    assert repro(project) == set()
    assert len(runs(project)) == before


def test_forcing_gives_the_same_bytes_on_any_number_of_workers(project):
    before, count = outputs(project), len(runs(project))
    assert len(repro(project, "--force", NOUGHTS_WORKERS="1")) == sum(map(len, SMALL.values()))
    assert outputs(project) == before
    assert len(runs(project)) == count


def test_dvc_plots(project):
    run("dvc", "plots", "show", cwd=project)
    assert "grade/optimal_move_rate" in (project / "dvc_plots/index.html").read_text()


def test_a_mistake_stops_everything_and_touches_nothing(project):
    before, params = outputs(project), copy.deepcopy(SMALL)
    params["tabular"]["q"]["alpha"] = 0.7
    params["torch"]["net"]["dataset"] = "data/game"
    write_params(project, **params)
    message = run("dvc", "repro", cwd=project, status=255).stderr
    write_params(project, **SMALL)
    assert "torch.net.dataset: 'data/game' is not a choice. Did you mean 'data/games'?" in message
    assert outputs(project) == before


def test_a_changed_or_new_entry_trains_alone(project):
    commit(project)
    params = copy.deepcopy(SMALL)
    params["tabular"]["q"]["alpha"] = 0.5
    params["tabular"]["added"] = {**LEARNER, "algorithm": "sarsa"}
    write_params(project, **params)
    assert repro(project) == {"q", "added", "everyone"}
    assert [one.data.params["alpha"] for one in runs(project, "q")] == ["0.2", "0.5"]
    assert "score/added" in runs(project, "everyone")[-1].data.metrics
    changes = json.loads(run("dvc", "metrics", "diff", "--json", cwd=project).stdout)
    assert changes["reports/metrics/q.json"]["grade.optimal_move_rate"]["diff"] != 0


def test_empty_maps_are_fine_and_removed_agents_are_gone(project):
    write_params(project)
    assert repro(project) == set()
    assert "No agent is called 'q'" in noughts("grade", "q", cwd=project, status=2).stderr
    write_params(project, **SMALL)
