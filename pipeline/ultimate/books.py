from noughts.core.project import Project
from noughts.core.results import Record, publishing
from noughts.core.store import MODEL_FILE
from noughts.ultimate import book
from noughts.ultimate.settings import Book


def main(name: str) -> None:
    """Simulate one entry of `books`."""
    project = Project.find()
    settings = project.entry("books", name, Book)
    record = Record.of(project, "books", name, settings, kind="book", game=settings.game)
    with publishing(project, project.model(name), record, ("book/x_wins",)) as folder:
        lines = book.simulate_lines(settings, project.seed)
        lines.to_csv(folder / "lines.csv", index=False, lineterminator="\n")
        book.compile_book(lines, settings).save(folder / MODEL_FILE)
        best = book.best_first_move(lines)
        record.metrics = {
            f"book/{key}": float(best[key]) for key in ("x_wins", "o_wins", "x_score")
        }
        record.metrics["book/first_move"] = int(best["first"])
