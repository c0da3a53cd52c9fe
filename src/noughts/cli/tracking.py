"""Commands for tracked results."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer

from noughts.cli.options import Json, Port, print_json, print_table

if TYPE_CHECKING:
    from noughts.tracking.difference import Difference, Side

_SIDE = "An entry, a point of a grid as in sweep:alpha=0.1, a run's id, or ENTRY@EXPERIMENT."


def track() -> None:
    """Add an MLflow run for each result that has none yet, and restore lost files."""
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
    sides = {"a": find_side(a, project), "b": find_side(b, project)}
    steps = {}
    if at is not None:
        for letter in sides:
            sides[letter], steps[letter] = at_step(sides[letter], at)
    metrics = choose_metrics(sides["a"], sides["b"], metric or [])
    found = differences(sides["a"], sides["b"], metrics)
    differ, verdict = _verdict(found, list(sides.values()))

    if json:
        answer = {
            "a": a,
            "b": b,
            "seeds_a": len(sides["a"].seeds),
            "seeds_b": len(sides["b"].seeds),
            "differ": differ,
            "verdict": verdict,
            "metrics": [asdict(difference) for difference in found],
            "learning_a": learning_of(sides["a"]),
            "learning_b": learning_of(sides["b"]),
        }
        if steps:
            answer["at"] = steps
        print_json(answer)
        return
    for letter, side in sides.items():
        when = f", at step {steps[letter]:,}" if steps else ""
        print(f"{letter}: {side.name}, {_seeds_text(side)}{when}")
        if learned := _learning_text(learning_of(side)):
            print(f"   {learned}")
    print()
    print_table(["metric", "a", "b", "a - b", "interval", "verdict"], map(_row, found))
    print(f"\nThe intervals hold together with 95% confidence.\n{verdict}")


def _verdict(found: list["Difference"], sides: list["Side"]) -> tuple[bool | None, str]:
    """Whether the sides differ, or None if that can't be told, and a sentence that says so."""
    differ = any(difference.verdict.endswith("higher") for difference in found)
    unsure = any(difference.verdict == "needs more seeds" for difference in found)
    if unsure and not differ:
        return None, "Too few seeds to tell. Give both entries `seeds: 10`, and run `dvc repro`."
    text = "They differ by more than noise." if differ else "No difference beyond noise was found."
    if any(len(side.seeds) == 1 and not side.exact for side in sides):
        text += " With one seed, that counts the luck of the games but not that of training."
    return differ, text


def _seeds_text(side: "Side") -> str:
    if side.exact:
        return "exact"
    return "1 seed" if len(side.seeds) == 1 else f"{len(side.seeds)} seeds"


def _learning_text(figures: dict[str, float | None]) -> str:
    forms = {
        "unbeatable_share": "unbeatable: {:.0%} of seeds",
        "steps_to_unbeatable": "those took {:,.0f} steps on average",
        "area_under_curve": "area under the curve: {:.4f}",
    }
    return "; ".join(
        forms[key].format(value) for key, value in figures.items() if value is not None
    )


def _row(found: "Difference") -> list[str]:
    interval = "-" if found.low is None else f"{found.low:+.4f} to {found.high:+.4f}"
    return [
        found.metric,
        f"{found.a:.4f}",
        f"{found.b:.4f}",
        f"{found.difference:+.4f}",
        interval,
        found.verdict,
    ]
