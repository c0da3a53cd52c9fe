from noughts.arena.measures import HEADLINES, measure
from noughts.core.errors import NoughtsError
from noughts.core.experiments.trials import Trial, run_trials
from noughts.core.files import writing
from noughts.core.project import NOTHING, Project
from noughts.core.results import Record
from noughts.core.store import MODEL_FILE, Stored
from noughts.formats.games import GAMES_FILE
from noughts.ultimate.agent import SearchAgent
from noughts.ultimate.settings import SearchEntry


def main(name: str) -> None:
    """Assemble and measure one entry of `search`."""
    project = Project.find()
    entry = project.entry("search", name, SearchEntry)
    record = Record.of(project, "search", name, entry, kind="agent", game=entry.game)

    def part(role: str, path: str) -> Stored | None:
        record.uses(role, project.root / path)
        stored = None if path == NOTHING else Stored.load(project.root / path)
        # The rule set of imported games is known only once they have been read.
        if stored and stored.game != entry.game:
            raise NoughtsError(f"search.{name}.{role}: it is for {stored.game}, not {entry.game}.")
        return stored

    net, book = part("net", entry.net), part("book", entry.book)

    def assemble(trial: Trial[SearchEntry]) -> None:
        settings = trial.settings
        agent = SearchAgent.assemble(settings, net, book)
        agent.stored().save(trial.folder / MODEL_FILE)
        with writing(trial.folder / GAMES_FILE) as text:
            trial.record.metrics = measure(
                trial.record.name,
                agent,
                settings.game,
                games=settings.games,
                yardstick_games=settings.yardstick_games,
                seed=trial.seed,
                keep=lambda game: text.write(game.line()),
            )

    run_trials(project, project.model(name), record, entry, assemble, HEADLINES)
