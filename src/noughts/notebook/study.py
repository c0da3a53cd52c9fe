"""Tables, figures and tests of a project's entries, or of the agents that `train` made."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any

import pandas as pd

from noughts.agents.agent import Agent
from noughts.experiment.groups import Group
from noughts.experiment.project import Project
from noughts.notebook.tables import curves_table, results_table
from noughts.support.errors import NoughtsError
from noughts.tracking.finding import find_baseline, find_group, find_groups

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Result = str | Agent | Sequence[Agent]
"""An entry, a point or a run, named as on the command line. Or one agent from `train` a seed."""
Results = Result | Mapping[str, Result]
"""One of those, or several under names of your own."""


def results(entry: Results, *others: Results) -> pd.DataFrame:
    """Returns a row for each point and seed: `entry`, the grid's settings, `seed` and the metrics.

    `learning/steps_to_unbeatable` is NaN for a seed that did not end unbeatable.
    """
    return results_table(_groups([entry, *others]))


def curves(entry: Results, *others: Results) -> pd.DataFrame:
    """Returns the same as `results`, but with a row for each snapshot, and its `step`."""
    return curves_table(_groups([entry, *others]))


def plot(
    entry: Results,
    *others: Results,
    metric: str | Sequence[str] = (),
    final: bool = False,
    log_steps: bool | None = None,
    width: float | None = None,
) -> "Figure":
    """Returns the figure that `noughts plot` writes, to be shown, changed or saved."""
    from noughts.report import figures

    if width is not None and not (isinstance(width, Real) and 2 <= width <= 20):
        raise NoughtsError(f"width: should be from 2 to 20 inches, but is {width!r}.")
    groups = _groups([entry, *others])
    return figures.draw(groups, _listed(metric), final=final, log_steps=log_steps, width=width)


def compare(
    a: Result,
    b: Result | None = None,
    *,
    metric: str | Sequence[str] = (),
    at: int | None = None,
    baseline: str | None = None,
) -> dict[str, Any]:
    """Returns what `noughts compare --json` gives, for two results or for one grid."""
    from noughts.tracking import compare as tests

    if at is not None and not (isinstance(at, Integral) and at >= 0):
        raise NoughtsError(f"at: should be a whole number of steps from 0 up, but is {at!r}.")
    if b is not None and baseline is not None:
        raise NoughtsError("`baseline` is for one grid. Leave out either it or `b`.")
    if b is not None:
        return tests.compare(_group(a), _group(b), _listed(metric), at).as_dict()
    points = _groups([a])
    chosen = None if baseline is None else find_baseline(baseline, points, Project.find())
    return tests.compare_grid(points, chosen, _listed(metric), at).as_dict()


def _listed(metric: str | Sequence[str]) -> Sequence[str]:
    return [metric] if isinstance(metric, str) else metric


def _groups(given: Sequence[Results]) -> list[Group]:
    groups = []
    for result in given:
        if isinstance(result, str):
            groups += find_groups(result, Project.find())
        elif isinstance(result, Mapping):
            groups += [replace(_group(one), name=str(name)) for name, one in result.items()]
        elif isinstance(result, list | tuple) and all(isinstance(one, str) for one in result):
            groups += _groups(result)
        else:
            groups.append(_group(result))
    if not groups:
        raise NoughtsError("Give at least one entry, or one agent from `train`.")
    names = [group.name for group in groups]
    if twice := next((name for name in names if names.count(name) > 1), None):
        raise NoughtsError(
            f"Two of these are called {twice}. Name each, as in {{'slow': these, 'fast': those}}."
        )
    return groups


def _group(result: Result) -> Group:
    if isinstance(result, str):
        return find_group(result, Project.find())
    agents = list(result) if isinstance(result, Sequence) else [result]
    records = [agent.record for agent in agents if isinstance(agent, Agent) and agent.record]
    if not agents or len(records) < len(agents):
        raise NoughtsError("Give the name of an entry, or a list of the agents that `train` made.")

    settings = [record.params | {"seed": None} for record in records]
    if any(one != settings[0] for one in settings):
        raise NoughtsError(
            "The agents of one list must differ in their seed alone. Give each setting a list, "
            "as in {'slow': these, 'fast': those}."
        )
    if len({record.params["seed"] for record in records}) < len(records):
        raise NoughtsError("Two of these agents have the same seed. Give each its own `seed`.")
    return Group.of(records[0].name, records)
