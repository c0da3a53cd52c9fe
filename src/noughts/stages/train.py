"""The one training stage. It runs any learner, and knows none of them."""

import time
from collections.abc import Mapping
from dataclasses import replace
from types import ModuleType
from typing import Any

from noughts.agents.agent import Agent
from noughts.agents.history import History, save_history
from noughts.agents.store import MODEL_FILE
from noughts.agents.table import TableAgent
from noughts.datasets.table_files import VALUES_FILE, values_csv
from noughts.evaluate.learning import learning_curve, learning_speed
from noughts.evaluate.method import method
from noughts.experiment.entries import Entry
from noughts.experiment.inputs import at_point, game_of, load_inputs, with_datasets_grid
from noughts.experiment.project import Project
from noughts.experiment.results import provenance, write_curves
from noughts.experiment.trials import Trial, run_trials
from noughts.games.game import Game, get_game
from noughts.learn.choices import LEARNERS
from noughts.learn.learner import Context, Learner
from noughts.stages.checkpoints import Checkpoints
from noughts.support.errors import NoughtsError
from noughts.support.files import write_text
from noughts.support.progress import notice
from noughts.support.seeds import derive, make_reproducible

PROGRESS = ("train/loss", "rating/elo")


def train_entry(project: Project, section: str, name: str) -> None:
    benchmark = project.is_benchmarks
    entry = Entry.read(project, section, name, LEARNERS.choose)
    record = entry.new_record(game := game_of(entry))
    inputs = load_inputs(entry, game, record)
    learner = with_datasets_grid(entry, entry.settings.completed(inputs))
    measures = method(game, "measures") if entry.about.makes == "agent" else None
    kept: list[Checkpoints] = []

    def train(trial: Trial[Learner]) -> None:
        kept.append(checkpoints := Checkpoints.of(project, trial))
        if benchmark:
            # These results are committed and never rebuilt, so they say which code made them.
            trial.record.params |= provenance(project)
        given = at_point(entry, inputs, trial.record.params)
        _train(trial, get_game(game), given, measures, checkpoints, timed=benchmark)

    headlines = (measures.HEADLINES if measures else ()) + learner.headlines
    run_trials(
        project,
        project.root / entry.folder,
        record,
        learner,
        train,
        headlines,
        side_by_side=learner.thread_safe,
    )
    if record.curves or entry.about.curve:
        # A map with agents of both games needs one column that they all have.
        plotted = {entry.about.curve: learning_curve(record.curves)} if entry.about.curve else {}
        write_curves(project, name, plotted | record.curves)
    for checkpoints in kept:
        checkpoints.clear()


def _train(
    trial: Trial[Learner],
    game: Game,
    inputs: Mapping[str, Any],
    measures: ModuleType | None,
    checkpoints: Checkpoints,
    *,
    timed: bool,
) -> None:
    learner, record, seed = trial.settings, trial.record, trial.seed
    if earlier := checkpoints.restore(record):
        notice(f"Resuming after step {earlier[-1][0]}.")
    evaluation = replace(learner.evaluation, every_baseline=True) if timed else learner.evaluation
    spent, began = record.metrics.get("train/core_seconds", 0), time.process_time()
    model, history = None, History()
    make_reproducible(derive(seed, "network"))
    for snapshot in learner.learn(Context(game, seed, inputs, earlier)):
        spent += time.process_time() - began
        model, metrics = snapshot.model, snapshot.metrics
        if isinstance(model, Agent) != bool(measures):
            raise NoughtsError(
                f"{type(learner).__name__} does not make what the entries of this map do."
            )
        shown = model.table() if game.solved and isinstance(model, Agent) else model
        if snapshot.step is not None:
            if measures and (timed or not snapshot.rival):
                metrics = measures.of_snapshot(shown, evaluation, seed) | metrics
            if measures and snapshot.rival:
                (step, rival), games = snapshot.rival, evaluation.snapshot_games
                its = {key: dict(curve).get(step) for key, curve in record.curves.items()}
                metrics |= measures.of_rivalry(
                    shown, rival, its, games, derive(seed, snapshot.step)
                )
            metrics |= {"train/core_seconds": spent} if timed else {}
            record.add_point(snapshot.step, metrics)
            if trial.plays and isinstance(shown, TableAgent):
                history.append((snapshot.step, shown))
        record.metrics |= metrics | ({"train/core_seconds": spent} if timed else {})
        for file, content in snapshot.files.items():
            (trial.folder / file).parent.mkdir(parents=True, exist_ok=True)
            (trial.folder / file).write_bytes(content)
        if snapshot.checkpoint is not None:
            checkpoints.save(snapshot, record)
            figures = [f"{key} {metrics[key]:.4g}" for key in PROGRESS if key in metrics]
            notice(", ".join([f"Step {snapshot.step}", *figures]))
        began = time.process_time()
    if model is None:
        raise NoughtsError(f"{type(learner).__name__}.learn yielded no snapshot.")
    (snapshot.stored or model.stored()).save(trial.folder / MODEL_FILE)
    if history[1:]:
        save_history(history, trial.folder)
    if trial.plays and isinstance(shown, TableAgent) and shown.values is not None:
        write_text(trial.folder / VALUES_FILE, values_csv(game.tree, shown.values))
    if measures and isinstance(shown, Agent):
        named = replace(shown, name=record.name)
        record.finish(measures.of_result(named, evaluation, seed, trial.folder))
        record.metrics |= learning_speed(record.curves)
