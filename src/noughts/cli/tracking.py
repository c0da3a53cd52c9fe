"""Commands for tracked results."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer

from noughts.cli.options import Json, Port, print_json, print_table

if TYPE_CHECKING:
    from noughts.tracking.difference import Difference

_SIDE = "An entry, a point of a grid as in sweep:alpha=0.1, a run's id, or ENTRY@EXPERIMENT."


def track() -> None:
    """Add an MLflow run for each result that has none yet."""
    from noughts.experiment.project import Project
    from noughts.tracking.sync import sync

    print(sync(Project.find()))


def ui(port: Port = 5000) -> None:
    """Serve the MLflow UI on this machine, to compare runs."""
    from noughts.experiment.project import Project
    from noughts.web.mlflow_ui import serve

    serve(Project.find(), port)


def compare(
    a: Annotated[str, typer.Argument(metavar="A", help=_SIDE, show_default=False)],
    b: Annotated[str, typer.Argument(metavar="B", help="Another.", show_default=False)],
    metric: Annotated[
        list[str] | None, typer.Option(help="Compare this, not the headline metrics. Repeatable.")
    ] = None,
    at: Annotated[
        int | None,
        typer.Option(
            min=0, metavar="STEP", help="Compare them as they were after this many steps."
        ),
    ] = None,
    json: Json = False,
) -> None:
    """Say whether two entries, or two past runs, differ by more than noise."""
    from noughts.experiment.project import Project
    from noughts.tracking.compare import at_step, choose_metrics, find_side, learning_of
    from noughts.tracking.difference import differences

    project = Project.find()
    sides = find_side(a, project), find_side(b, project)
    steps: tuple[int | None, int | None] = None, None
    if at is not None:
        (first, first_step), (second, second_step) = (at_step(side, at) for side in sides)
        sides, steps = (first, second), (first_step, second_step)
    found = differences(*sides, choose_metrics(*sides, metric or []))
    differ = any(one.verdict.endswith("higher") for one in found)
    unsure = any(one.verdict == "needs more seeds" for one in found)
    verdict = (
        "They differ by more than noise." if differ else "No difference beyond noise was found."
    )
    if unsure and not differ:
        verdict = "Too few seeds to tell. Give both entries `seeds: 10`, and run `dvc repro`."
    elif any(len(side.seeds) == 1 and not side.exact for side in sides):
        verdict += " With one seed, that counts the luck of the games but not that of training."
    if json:
        seeds = {"seeds_a": len(sides[0].seeds), "seeds_b": len(sides[1].seeds)}
        answer = {"differ": differ or (None if unsure else False), "verdict": verdict}
        learning = {"learning_a": learning_of(sides[0]), "learning_b": learning_of(sides[1])}
        learning |= {} if at is None else {"at": {"a": steps[0], "b": steps[1]}}
        print_json(
            {"a": a, "b": b, **seeds, **answer, "metrics": list(map(asdict, found)), **learning}
        )
        return
    for letter, side, step in zip("ab", sides, steps, strict=True):
        seeds_text = f"{len(side.seeds)} seed" + "s" * (len(side.seeds) > 1)
        when = "" if step is None else f", at step {step:,}"
        print(f"{letter}: {side.name}, {'exact' if side.exact else seeds_text}{when}")
        if learned := _learning_text(learning_of(side)):
            print(f"   {learned}")
    print()
    print_table(["metric", "a", "b", "a - b", "interval", "verdict"], map(_row, found))
    print(f"\nThe intervals hold together with 95% confidence.\n{verdict}")


def _learning_text(figures: dict[str, float | None]) -> str:
    forms = {
        "unbeatable_share": "unbeatable: {:.0%} of seeds",
        "steps_to_unbeatable": "those took {:,.0f} steps on average",
        "area_under_curve": "area under the curve: {:.4f}",
    }
    return "; ".join(
        forms[key].format(value) for key, value in figures.items() if value is not None
    )


def _row(one: "Difference") -> list[str]:
    interval = "-" if one.low is None else f"{one.low:+.4f} to {one.high:+.4f}"
    figures = f"{one.a:.4f}", f"{one.b:.4f}", f"{one.difference:+.4f}"
    return [one.metric, *figures, interval, one.verdict]
