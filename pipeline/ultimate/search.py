from noughts.arena.measures import HEADLINES, measure
from noughts.core.files import writing
from noughts.core.project import NOTHING, Project
from noughts.core.results import Record, publishing
from noughts.core.store import MODEL_FILE, Stored
from noughts.formats.games import GAMES_FILE
from noughts.ultimate.agent import SearchAgent
from noughts.ultimate.settings import SearchEntry


def main(name: str) -> None:
    """Assemble and measure one entry of `search`."""
    project = Project.find()
    settings = project.entry("search", name, SearchEntry)
    record = Record.of(project, "search", name, settings, kind="agent", game=settings.game)

    def part(role: str, path: str) -> Stored | None:
        record.uses(role, project.root / path)
        return None if path == NOTHING else Stored.load(project.root / path / MODEL_FILE)

    agent = SearchAgent.assemble(settings, part("net", settings.net), part("book", settings.book))
    with (
        publishing(project, project.model(name), record, HEADLINES) as folder,
        writing(folder / GAMES_FILE) as text,
    ):
        agent.stored().save(folder / MODEL_FILE)
        record.metrics = measure(
            name,
            agent,
            settings.game,
            games=settings.games,
            yardstick_games=settings.yardstick_games,
            seed=project.seed,
            keep=lambda game: text.write(game.line()),
        )
