import time

from noughts.arena import measures
from noughts.core.files import writing
from noughts.core.progress import notice
from noughts.core.project import NOTHING, Project
from noughts.core.results import Record, provenance, publishing, write_curves
from noughts.core.store import MODEL_FILE
from noughts.formats.games import GAMES_FILE
from noughts.ultimate.agent import SearchAgent, value_agent
from noughts.ultimate.learners import selfplay
from noughts.ultimate.settings import SelfPlay
from pipeline.ultimate.checkpoints import Checkpoints


def main(name: str, benchmark: bool = False) -> None:
    """Train and measure one entry of `selfplay`."""
    project = Project.find().benchmarks() if benchmark else Project.find()
    settings, seed = project.entry("selfplay", name, SelfPlay), project.seed
    record = Record.of(project, "selfplay", name, settings, kind="agent", game=settings.game)
    record.uses("start", project.root / settings.start)
    start = None if settings.start == NOTHING else SearchAgent.load(project.root / settings.start)
    model = selfplay.initial_model(settings, start, seed)
    checkpoints = Checkpoints.of(project, record)
    earlier, history = checkpoints.load()
    resumed_at = history[-1].get("train/core_seconds", 0.0) if history else 0.0
    if history:
        notice(f"Resuming after generation {len(history)}.")

    if benchmark:
        # These results are committed and never rebuilt, so they say which code made them.
        record.params |= provenance(project)

    output = project.report("selfplay", name) if benchmark else project.model(name)
    with publishing(project, output, record, measures.HEADLINES) as folder:
        for generation in selfplay.generations(model, settings, seed, earlier):
            agent = value_agent(settings.game, model.integers())
            rating = measures.rating(agent, settings, seed)
            history.append(generation.metrics | rating)
            if benchmark:
                history[-1]["train/core_seconds"] = resumed_at + time.process_time()
            checkpoints.save(generation, history)
            notice(
                f"Generation {generation.number} of {settings.generations}: "
                f"loss {generation.metrics['train/loss']:.4f}, {rating['rating/elo']:+.0f} Elo"
            )
        for number, metrics in enumerate(history, start=1):
            record.add_point(number, metrics)
        agent = value_agent(settings.game, model.integers())
        agent.stored().save(folder / MODEL_FILE)
        with writing(folder / GAMES_FILE) as text:
            record.metrics = history[-1] | measures.measure(
                name,
                agent.changed(name, simulations=measures.EQUAL_SIMULATIONS),
                settings.game,
                games=settings.yardstick_games,
                yardstick_games=settings.yardstick_games,
                seed=seed,
                keep=lambda game: text.write(game.line()),
            )
    write_curves(project, record)
    checkpoints.clear()
