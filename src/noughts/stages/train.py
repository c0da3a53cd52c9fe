"""The one training stage. It runs any learner, and knows none of them."""

import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from noughts.agents.agent import Agent
from noughts.agents.history import History, save_history
from noughts.agents.store import MODEL_FILE
from noughts.agents.table import TableAgent
from noughts.datasets.table_files import VALUES_FILE, values_csv
from noughts.evaluate.against_start import lead_text
from noughts.evaluate.learning import learning_speed
from noughts.evaluate.method import Measures, method
from noughts.experiment.dvc_plots import write_bars, write_curves
from noughts.experiment.entries import Entry
from noughts.experiment.inputs import at_point, game_of, load_inputs, with_datasets_grid
from noughts.experiment.project import Project
from noughts.experiment.results import Record, provenance, publishing
from noughts.experiment.start_verdict import start_verdict
from noughts.experiment.trials import Trial, Workers, plan, run_plan, run_trials
from noughts.games.catalog import get_game
from noughts.games.game import Game
from noughts.learn.choices import LEARNERS
from noughts.learn.learner import Context, Evaluation, Learner, Snapshot
from noughts.stages.checkpoints import Checkpoints
from noughts.support.errors import NoughtsError
from noughts.support.files import write_text
from noughts.support.metrics import Metrics
from noughts.support.progress import Ticker, notice
from noughts.support.seeds import derive, make_reproducible

CORE_SECONDS = "train/core_seconds"


def train_entry(project: Project, section: str, name: str) -> None:
    """Trains an entry with each of its seeds, at each point of its grid."""
    entry = Entry.read(project, section, name, LEARNERS.choose)
    game = game_of(entry)
    record = entry.new_record(game)
    inputs = load_inputs(entry, game, record)
    learner = with_datasets_grid(entry, entry.settings.completed(inputs))
    measures = method(game, "measures") if entry.about.makes == "agent" else None

    def train(trial: Trial[Learner]) -> Checkpoints:
        checkpoints = Checkpoints.of(project, trial)
        if project.is_benchmarks:
            # These results are committed and never rebuilt, so they say which code made them.
            trial.record.params |= provenance(project)
        training = Training(trial, get_game(game), measures, checkpoints, project.is_benchmarks)
        training.run(at_point(entry, inputs, trial.record.params))
        return checkpoints

    output = project.root / entry.folder
    headlines = learner.headlines
    if measures:
        headlines = measures.HEADLINES + headlines
    workers: Workers = "threads" if learner.thread_safe else "processes"
    all_checkpoints: list[Checkpoints] = []

    def try_out(settings: Learner, trial: Record, folder: Path) -> None:
        whole = plan(settings, project.seed, trial, folder, is_playing=False)
        for checkpoints in run_plan(whole, train, headlines, workers):
            checkpoints.clear()

    def train_winner(settings: Learner, record: Record, folder: Path) -> None:
        whole = plan(settings, project.seed, record, folder)
        all_checkpoints.extend(run_plan(whole, train, headlines, workers))

    if learner.tuning:
        # It is imported here because Optuna takes a moment to load.
        from noughts.experiment.tuning import Search

        search = Search(entry, learner.tuning, inputs, record)
        with publishing(project, output, record, headlines) as folder:
            search.run(folder, try_out, train_winner)
        search.clear()
    else:
        all_checkpoints += run_trials(
            project, output, record, learner, train, headlines, side_by_side=workers
        )

    if entry.about.has_bars:
        write_bars(project, output)
    else:
        write_curves(project, output, entry.about.curve)
    for checkpoints in all_checkpoints:
        checkpoints.clear()
    # Each seed has had a verdict of its own, and this one is on their mean.
    if learner.seed_count > 1:
        _tell_verdict(record)


def _tell_verdict(record: Record) -> None:
    if verdict := start_verdict(record):
        notice(" ".join(verdict))


@dataclass(frozen=True)
class Training:
    """One run of a learner, which fills its trial's record and folder."""

    trial: Trial[Learner]
    game: Game
    measures: Measures | None
    """What measures an agent of this game. A net or a book is not measured."""
    checkpoints: Checkpoints
    is_benchmark: bool
    """Whether to record the time taken, and play every baseline at every snapshot."""

    def run(self, inputs: Mapping[str, Any]) -> None:
        """Runs it, and starts again on the CPU if a device that `auto` chose runs out of memory."""
        settings = self.trial.settings
        device = getattr(settings, "device", "cpu")
        try:
            self._run_once(inputs)
            return
        except RuntimeError as error:
            # torch has no one class for this error on all devices.
            if device == "cpu" or "out of memory" not in str(error):
                raise
        if device != "auto":
            raise NoughtsError(f"device: '{device}' ran out of memory. Use 'auto' or 'cpu'.")
        notice(f"{self.trial.record.name}: its device ran out of memory, so it trains on the CPU.")
        self.trial.record.metrics = {}
        self.trial.record.curves = {}
        on_the_cpu = replace(self.trial, settings=settings.model_copy(update={"device": "cpu"}))
        replace(self, trial=on_the_cpu)._run_once(inputs)

    def _run_once(self, inputs: Mapping[str, Any]) -> None:
        record = self.trial.record
        history: dict[int, TableAgent] = {}
        start = self.trial.settings.start_agent(inputs)
        last = None
        ticker = Ticker()
        for snapshot, seconds in self._snapshots(inputs):
            agent = self._agent_of(snapshot)
            metrics = self._measure(snapshot, agent)
            if self.is_benchmark:
                metrics[CORE_SECONDS] = seconds
            record.metrics |= metrics
            if snapshot.step is not None:
                record.add_point(snapshot.step, metrics)
                if self.trial.plays and isinstance(agent, TableAgent):
                    history[snapshot.step] = agent
            self._write_files(snapshot)
            if snapshot.checkpoint is not None:
                self.checkpoints.save(snapshot, record)
                notice(_progress(snapshot, metrics, has_start=start is not None))
            elif snapshot.step is not None:
                ticker.tick(_progress(snapshot, metrics, has_start=start is not None))
            last = snapshot, agent
        if last is None:
            raise NoughtsError(f"{self._learners_name}.learn yielded no snapshot.")
        self._finish(*last, list(history.items()), start)

    def _snapshots(self, inputs: Mapping[str, Any]) -> Iterator[tuple[Snapshot, float]]:
        """Starts or resumes the learner. Each snapshot comes with the CPU time spent learning."""
        trial = self.trial
        earlier = self.checkpoints.restore(trial.record)
        if earlier:
            last_step, _ = earlier[-1]
            notice(f"Resuming after step {last_step}.")
        seconds = trial.record.metrics.get(CORE_SECONDS, 0)
        began = time.process_time()
        make_reproducible(derive(trial.seed, "network"))
        for snapshot in trial.settings.learn(Context(self.game, trial.seed, inputs, earlier)):
            seconds += time.process_time() - began
            yield snapshot, seconds
            began = time.process_time()

    def _agent_of(self, snapshot: Snapshot) -> Agent | None:
        """Returns the snapshot's agent, if it is one. In a solved game, that is its table."""
        model = snapshot.model
        if isinstance(model, Agent) != bool(self.measures):
            raise NoughtsError(
                f"{self._learners_name} does not make what the entries of this map do."
            )
        if not isinstance(model, Agent):
            return None
        return model.table() if self.game.solved else model

    def _measure(self, snapshot: Snapshot, agent: Agent | None) -> Metrics:
        """Returns the learner's own metrics and, at a point of the curves, the agent's strength."""
        metrics = dict(snapshot.metrics)
        if self.measures is None or agent is None or snapshot.step is None:
            return metrics
        seed = self.trial.seed
        if self.is_benchmark or not snapshot.rival:
            metrics = self.measures.of_snapshot(agent, self._evaluation, seed) | metrics
        if snapshot.rival:
            rivals_step, rival = snapshot.rival
            rivals_metrics = self._metrics_at(rivals_step)
            games = self._evaluation.snapshot_games
            match_seed = derive(seed, snapshot.step)
            metrics |= self.measures.of_rivalry(agent, rival, rivals_metrics, games, match_seed)
        return metrics

    def _metrics_at(self, wanted: int) -> Metrics:
        """Reads an earlier step's metrics from the curves."""
        curves = self.trial.record.curves
        return {key: value for key in curves for step, value in curves[key] if step == wanted}

    def _write_files(self, snapshot: Snapshot) -> None:
        for name, content in snapshot.files.items():
            path = self.trial.folder / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)

    def _finish(
        self, last: Snapshot, agent: Agent | None, history: History, start: Agent | None
    ) -> None:
        """Stores the last snapshot as the result, and measures it in full."""
        trial = self.trial
        stored = last.stored or last.model.stored()
        stored.save(trial.folder / MODEL_FILE)
        if len(history) > 1:
            save_history(history, trial.folder)
        if trial.plays and isinstance(agent, TableAgent) and agent.values is not None:
            write_text(trial.folder / VALUES_FILE, values_csv(self.game.tree, agent.values))
        if self.measures and agent is not None:
            named = replace(agent, name=trial.record.name)
            evaluation = replace(self._evaluation, start=start)
            metrics = self.measures.of_result(named, evaluation, trial.seed, trial.folder)
            trial.record.finish(metrics)
            trial.record.metrics |= learning_speed(trial.record.curves)
            _tell_verdict(trial.record)

    @property
    def _evaluation(self) -> Evaluation:
        evaluation = self.trial.settings.evaluation
        return replace(evaluation, every_baseline=True) if self.is_benchmark else evaluation

    @property
    def _learners_name(self) -> str:
        return type(self.trial.settings).__name__


def _progress(snapshot: Snapshot, metrics: Metrics, *, has_start: bool) -> str:
    """Describes a snapshot in a line. One with a start is rated from that, and not a baseline."""
    figures = [f"Step {snapshot.step:,}"]
    for key in ("train/loss", "grade/optimal_move_rate"):
        if key in metrics:
            figures.append(f"{key} {metrics[key]:.4g}")
    if has_start and "gain/elo" in metrics:
        interval = metrics["gain/elo_low"], metrics["gain/elo_high"]
        figures.append(f"{lead_text(metrics['gain/elo'], interval)} against its start")
    elif "rating/elo" in metrics:
        figures.append(f"rating/elo {metrics['rating/elo']:.4g}")
    return ", ".join(figures)
