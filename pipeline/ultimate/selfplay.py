import time

from noughts.arena import measures
from noughts.core.experiments.trials import Trial, run_trials
from noughts.core.files import writing
from noughts.core.progress import notice
from noughts.core.project import NOTHING, Project
from noughts.core.results import Record, provenance
from noughts.core.store import MODEL_FILE
from noughts.formats.games import GAMES_FILE
from noughts.ultimate.agent import SearchAgent, value_agent
from noughts.ultimate.learners import selfplay
from noughts.ultimate.settings import SelfPlay
from pipeline.ultimate.checkpoints import Checkpoints


def main(name: str, benchmark: bool = False) -> None:
    """Train and measure one entry of `selfplay`."""
    project = Project.find().benchmarks() if benchmark else Project.find()
    entry = project.entry("selfplay", name, SelfPlay)
    record = Record.of(project, "selfplay", name, entry, kind="agent", game=entry.game)
    record.uses("start", project.root / entry.start)
    start = None if entry.start == NOTHING else SearchAgent.load(project.root / entry.start)
    kept: list[Checkpoints] = []

    def train(trial: Trial[SelfPlay]) -> None:
        kept.append(Checkpoints.of(project, trial.record))
        if benchmark:
            # These results are committed and never rebuilt, so they say which code made them.
            trial.record.params |= provenance(project)
        _measure(_learn(trial, start, kept[-1], timed=benchmark), trial)

    output = project.report("selfplay", name) if benchmark else project.model(name)
    run_trials(project, output, record, entry, train, measures.HEADLINES)
    for checkpoints in kept:
        checkpoints.clear()


def _learn(
    trial: Trial[SelfPlay], start: SearchAgent | None, checkpoints: Checkpoints, *, timed: bool
) -> SearchAgent:
    settings, seed = trial.settings, trial.seed
    model = selfplay.initial_model(settings, start, seed)
    earlier, history = checkpoints.load()
    spent = history[-1].get("train/core_seconds", 0.0) if history else 0.0
    began = time.process_time()
    if history:
        notice(f"Resuming after generation {len(history)}.")
    for generation in selfplay.generations(model, settings, seed, earlier):
        rating = measures.rating(model.integers(), settings, seed)
        history.append(generation.metrics | rating)
        if timed:
            history[-1]["train/core_seconds"] = spent + time.process_time() - began
        checkpoints.save(generation, history)
        notice(
            f"Generation {generation.number} of {settings.generations}: "
            f"loss {generation.metrics['train/loss']:.4f}, {rating['rating/elo']:+.0f} Elo"
        )
    for number, metrics in enumerate(history, start=1):
        trial.record.add_point(number, metrics)
    trial.record.metrics = dict(history[-1])
    return value_agent(settings.game, model.integers())


def _measure(agent: SearchAgent, trial: Trial[SelfPlay]) -> None:
    settings, name = trial.settings, trial.record.name
    agent.stored().save(trial.folder / MODEL_FILE)
    with writing(trial.folder / GAMES_FILE) as text:
        trial.record.metrics |= measures.measure(
            name,
            agent.changed(name, simulations=measures.EQUAL_SIMULATIONS),
            settings.game,
            games=settings.yardstick_games,
            yardstick_games=settings.yardstick_games,
            seed=trial.seed,
            keep=lambda game: text.write(game.line()),
        )
