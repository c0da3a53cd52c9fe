import copy
import shutil

import pytest
from ruamel.yaml import YAML

from noughts.experiment.check import Checked
from noughts.experiment.entries import Entry
from noughts.experiment.manual import settings_page
from noughts.experiment.project import Project
from noughts.experiment.sections import SECTIONS
from noughts.learn.choices import LEARNERS
from noughts.support.errors import NoughtsError
from support import SHIPPED, write_params

REMOVED = object()
LEARNER = {"algorithm": "sarsa", "opponent": "models/self"}

MISTAKES = [
    (
        "tabular.q_learning.alpah",
        0.1,
        "tabular.q_learning.alpah: unknown setting. Did you mean 'alpha'",
    ),
    (
        "tabular.q_learning.alpha",
        1.5,
        "tabular.q_learning.alpha: should be less than or equal to 1",
    ),
    ("tabular.q_learning.alpha", True, "tabular.q_learning.alpha: this is not an on/off"),
    ("tabular.q_learning.alpha", float("nan"), "tabular.q_learning.alpha: should be a finite"),
    ("tabular.q_learning.episodes", -5, "tabular.q_learning.episodes: should be greater"),
    ("tabular.q_learning.algorithm", "qlearning", "Did you mean 'q_learning'"),
    (
        "tabular.q_learning.algorithm",
        REMOVED,
        "tabular.q_learning.algorithm: this setting is required",
    ),
    (
        "tabular.q_learning.opponent",
        REMOVED,
        "tabular.q_learning.opponent: this setting is required",
    ),
    ("tabular.q_learning.opponent", "perfect", "Did you mean 'models/perfect'"),
    ("tabular.q_learning.opponent", "models/q_learning", "tabular.q_learning: it needs itself"),
    ("tabular.q_learning.seats", "bth", "Did you mean 'both'"),
    ("tabular.new", {"algoritm": "sarsa"}, "tabular.new.algoritm: unknown setting. Did you mean"),
    ("tabular.new", None, "tabular.new: expected settings"),
    ("tabular.perfect", LEARNER, "tabular.perfect: that name is taken"),
    ("tabular.MLP", LEARNER, "torch.mlp: that name is taken by tabular.MLP"),
    ("tabular.a; rm", LEARNER, "Try 'a__rm'"),
    ("tabular", None, "write `tabular: {}`"),
    ("tabluar", {}, "Did you mean 'tabular'"),
    ("seed", "one", "seed: should be a whole number"),
    ("datasets.expert_games.source", "models/random_forest", "it needs itself"),
    ("datasets.perfect_labels.boards", "all", "needs `source: models/heuristic_classic`"),
    ("torch.mlp.dataset", "data/perfect_lables", "torch.mlp.dataset: 'data/perfect_lables' is not"),
    ("torch.mlp.rows", "won_games", "torch.mlp.rows: data/perfect_labels has no games"),
    ("torch.mlp.hidden", [8, 0], "torch.mlp.hidden: should be greater"),
    (
        "sklearn.random_forest.estimator",
        "sklearn.ensemble.RandomForest",
        "RandomForestClassifier'?",
    ),
    ("sklearn.random_forest.estimator", "nowhere.Thing", "random_forest.estimator: can't find"),
    ("sklearn.random_forest.settings", {"n_estimator": 5}, "Did you mean 'n_estimators'"),
    ("sklearn.random_forest.settings", {"max_depth": -1}, "random_forest.settings.max_depth: The"),
    ("sklearn.svc_classic.calibrate", False, "Set `calibrate: true`"),
    ("tournaments.round_robin.players", ["random", "sarsaa"], "Did you mean 'sarsa'"),
    ("tournaments.round_robin.players", ["mlp", "mlp"], "'mlp' is listed twice"),
    ("tournaments.round_robin.players", ["mlp", "champion"], "champion plays ultimate and"),
    ("tournaments.ultimate_league.anchor", "mtcs", "Did you mean 'mcts'"),
    ("tournaments.ultimate_league.move_time", 10, "Move this tournament to benchmarks"),
    ("tournaments.ultimate_league.players", ["mcts", "mcts:node=5"], "Did you mean 'nodes'"),
    ("ultimate_datasets.ultimate_expert.source", "models/perfect", "is not a choice"),
    ("ultimate_datasets.ultimate_expert.source", "models/pruning_classic", "it needs itself"),
    (
        "ultimate_nets.cell_net.dataset",
        "data/random_games",
        "cell_net.dataset: 'data/random_games'",
    ),
    ("sklearn.logistic_regression_classic.settings", {"dual": True}, "can't be fitted"),
    ("tabular.sarsa.max_over", "all_cells", "q_learning` alone"),
    ("tabular.sarsa.win_reward", 1e308, "tabular.sarsa.win_reward: should be less"),
    ("tournaments.round_robin.games", 10, "`games` applies only with game: ultimate"),
    ("tournaments.ultimate_league.players", ["mcts", "mcts:guide=top_k"], "needs a cell net"),
    ("selfplay.apprentice.start", "models/apprentice", "it needs itself"),
    ("selfplay.more", {"start": "models/apprentice", "hidden": 200}, "it can be at most 128"),
    ("search.top_k_classic.net", "models/move_value_net", "needs a cell net"),
    ("tabular.sarsa.seeds", 0, "tabular.sarsa.seeds: should be greater"),
    ("tabular.sarsa.seeds", [1, 1], "each only once"),
    ("tabular.sarsa.seeds", 10**9, "runs, over 1,000"),
    ("tabular.sarsa.grid", {"alpah": [1]}, "sarsa.grid: 'alpah' is no setting. Did you mean"),
    ("tabular.sarsa.grid", {"alpha": 0.1}, "needs a list of values"),
    ("tabular.sarsa.grid", {"alpha": [0.1, 7]}, "tabular.sarsa.grid.alpha: should be less"),
    ("tabular.sarsa.grid", {"opponent": ["models/random"]}, "can't be part of a grid"),
    ("sklearn.random_forest.grid", {"settings.max_dept": [1]}, "Did you mean 'max_depth'"),
    ("custom.plain_q.settings", {"seed": 7}, "all its seeds the same"),
    ("custom.plain_q.source", "agents/gone.py", "plain_q.source: agents/gone.py does not exist"),
    ("datasets.mine", {"source": "params.yaml"}, "add `kind: file`"),
    ("datasets.mine", {"kind": "file", "source": "data/mine/a.csv"}, "replaces data/mine"),
    ("tournaments.round_robin.players", ["mlp", "a.py"], "Add it under `custom`"),
    ("search.top_k_classic.game", "ultimate-count", "top_k_classic.net: it is for ultimate"),
    ("search.top_k_classic.gmes", 5, "top_k_classic.gmes: unknown setting. Did you mean 'games'"),
    ("search.top_k_classic.top_k", 0, "search.top_k_classic.top_k: should be greater"),
    ("search.top_k_classic.guide", "topk", "top_k_classic.guide: 'topk' is not a choice. Did you"),
    ("search.top_k_classic.grid", {"topk": [1]}, "Did you mean 'top_k'"),
    ("search.mcts_smart.net", "models/random", "models/random does not search"),
    ("search.mcts_smart.net", "models/apprentice", "it is for ultimate-count"),
    ("selfplay.apprentice.start", "models/mcts", "models/mcts has no value net"),
    ("selfplay.apprentice.search", {"pcut": 1}, "apprentice.search.pcut: unknown setting"),
    ("selfplay.apprentice.training_search", {"pcut": 1}, "training_search.pcut: unknown setting"),
    ("selfplay.apprentice.training_search", {"contempt": 0.1}, "training_search.contempt: self-"),
    ("tabular.sarsa.opponent", "models/champion", "'models/champion' is not a choice"),
    ("custom.plain_q.settings", {"episods": 5}, "plain_q.settings.episods: unknown setting. Did"),
    ("custom.plain_q.grid", {"settings.alfa": [1]}, "plain_q.settings.alfa: unknown setting"),
    ("custom.plain_q.class_name", "PlainQLerner", "Did you mean 'PlainQLearner'"),
    ("custom.plain_q.adapter", "cs51", "plain_q.adapter: The adapter 'cs51' is no file"),
    ("torch.mlp.learning_rate", 1e300, "mlp.learning_rate: should be less"),
    ("selfplay.apprentice.learning_rate_end", 1e300, "learning_rate_end: should be less"),
    ("sklearn.random_forest.settings", {"n_estimators": 10**9}, "may be at most 100,000"),
    ("sklearn.ada_boost_classic.settings", {"learning_rate": 1e300}, "may be at most 100"),
    ("sklearn.random_forest.dropout", 0.1, "dropout: unknown setting. Choose from: algorithm"),
    ("tabular.sarsa.opponent", "models/human", "Use `noughts play --learn`"),
    ("tabular.sarsa.opponent", "models/hard", "is not a choice. Choose from"),
    ("datasets.perfect_labels", {"kind": "file", "source": "models/mlp/a.csv"}, "it needs itself"),
    ("tabular.alpha_sweep.plays", {"alpha": 0.5}, "a value of `alpha` that the grid lacks"),
    ("torch.mlp.plays", {"dataset.noise": 0.5}, "names 'dataset.noise', which the grid lacks"),
    ("tabular.sarsa.algorithm", "mlp", "Move it to sklearn or torch."),
    ("tabular.sarsa.algorithm", "dqn", "sarsa.algorithm: dqn does not belong in tabular"),
    ("deep_rl.dqn.algorithm", "sarsa", "Move it to tabular."),
    ("tabular.sarsa.algorithm", "classic_net", "Move it to ultimate_nets."),
    ("tabular.sarsa.algorithm", "opening_book", "Move it to books."),
    ("tournaments.round_robin.players", ["mlp", "sarsa:simulations=1"], "does not search"),
]


@pytest.mark.parametrize(("key", "value", "message"), MISTAKES)
def test_a_mistake_is_named(tmp_path, key, value, message):
    params = holder = copy.deepcopy(SHIPPED.params)
    *parents, last = key.split(".")
    for parent in parents:
        holder = holder[parent]
    holder[last] = value
    if value is REMOVED:
        del holder[last]
    # Fitting all the estimators to made-up rows takes long, so only those that matter are kept.
    wanted = ("random_forest", *parents[1:2]) if "forest" in str(value) or "sklearn" in key else ()
    params["sklearn"] = {name: entry for name, entry in params["sklearn"].items() if name in wanted}
    params["custom"] = params["custom"] if key.startswith("custom") else {}
    shutil.copytree(SHIPPED.root / "agents", tmp_path / "agents")
    with pytest.raises(NoughtsError) as error:
        Checked(write_params(tmp_path, **params))
    assert message in str(error.value)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a: 1\na: 2\n", 'line 2: found duplicate key "a"'),
        ("a: [\n", "line 2"),
        ("", "seed: 1"),
        ("a:\n\tb: 1", "not tabs"),
        ("a: " + "[" * 100_000, "20 levels of nesting"),
        ("a: &a [*a]", "behind aliases"),
        (
            "0: &0 [1]\n" + "".join(f"{n + 1}: &{n + 1} [*{n}, *{n}]\n" for n in range(40)),
            "aliases",
        ),
        ("#" * 1_000_001, "larger than"),
    ],
    ids=lambda value: value[:12],
)
def test_broken_yaml_is_named(tmp_path, text, message):
    (tmp_path / "params.yaml").write_text(text)
    with pytest.raises(NoughtsError, match=message):
        Checked(Project(tmp_path))


def test_the_shipped_benchmarks_are_valid():
    assert {entry.section for entry in Checked(SHIPPED.benchmarks()).entries.values()} == {
        *("selfplay", "deep_rl", "search", "ultimate_datasets", "ultimate_nets"),
        "tournaments",
    }


def test_a_class_named_by_its_path_may_stand_in_any_map_whose_inputs_fit(tmp_path):
    entry = {"algorithm": "noughts.learn.tabular.model_free:ModelFree", "opponent": "models/self"}
    assert list(Checked(write_params(tmp_path, deep_rl={"a": entry})).entries) == ["models/a"]


def test_a_long_chain_of_entries_is_followed_to_its_start(tmp_path):
    """Each is listed before the one that it needs, and they are more than Python can recurse."""
    chain = {f"a{n}": LEARNER | {"opponent": f"models/a{n + 1}"} for n in range(500)}
    assert len(Checked(write_params(tmp_path, tabular=chain | {"a500": LEARNER})).entries) == 501


def test_numbers_may_have_exponents(tmp_path):
    entry = "{algorithm: sarsa, opponent: models/self, alpha: 1e-3, episodes: 2e6}"
    (tmp_path / "params.yaml").write_text(f"tabular: {{a: {entry}}}")
    settings = Entry.read(Project(tmp_path), "tabular", "a", LEARNERS.choose).settings
    assert (settings.alpha, settings.episodes) == (0.001, 2_000_000)


def test_the_settings_page_is_current():
    assert "| None |" not in settings_page()
    assert (SHIPPED.root / "docs/settings.md").read_text(encoding="utf-8") == settings_page()


def test_each_map_is_a_stage_that_depends_on_what_its_entries_name():
    stages = YAML(typ="safe").load(SHIPPED.root / "dvc.yaml")["stages"]
    assert {name for name in stages if "foreach" in stages[name]} == SECTIONS.keys()
    for name, section in SECTIONS.items():
        stage = stages[name]["do"]
        assert [dep for dep in stage["deps"] if "item" in dep] == [
            f"${{item.{key}}}" for key in section.needs
        ]
        assert "data/.own_files/${key}.json" in stage["deps"]
        if section.family:
            assert f"src/noughts/learn/{section.family}" in stage["deps"]
        assert stage["outs"][0] == f"{section.folder}/${{key}}"
        assert ("metrics" in stage) == (section.makes == "agent")
        plotted = [axes["y"] for plot in stage.get("plots", []) for axes in plot.values()]
        expected = "point" if section.has_bars else section.curve
        assert plotted == ([expected] if expected else [])
