"""Fills the report's template."""

from pathlib import Path

import jinja2

from noughts.experiment.project import Project
from noughts.experiment.results import provenance
from noughts.experiment.start_verdict import start_verdict
from noughts.report import charts, heat_maps, verdicts, wording
from noughts.report.claims import TOLERANCE, check_claims
from noughts.report.descriptions import describe
from noughts.report.findings import findings
from noughts.report.lab import Lab
from noughts.report.repairs import repairs
from noughts.report.result import Result
from noughts.report.scores import FEWEST_GAMES, WIDEST_INTERVAL, Score, by_opponent, untimed_scores
from noughts.report.speed import speeds_by_unit

_CURVE = "grade/optimal_move_rate"
# A grid is drawn for each of these metrics that it has, or else for a score.
_GRID_METRICS = (_CURVE, "grade/win_rate_x", "grade/win_rate_o")
# These stand in for them where the entry makes a net or a book, and not an agent.
_OTHER_GRID_METRICS = ("fit/held_out_accuracy", "book/x_score")


def render(project: Project) -> str:
    """Return the whole report as one page of HTML."""
    lab = Lab(project)
    claims = check_claims(lab)
    speeds = speeds_by_unit(lab.agents)
    learners = [speed.agent for group in speeds.values() for speed in group]
    rates = [rate for agent in learners for _, rate in agent.record.curves[_CURVE]]
    ultimate_agents = lab.of_kind("agent", ultimate=True)
    template = _environment().get_template("report.html")
    return template.render(
        lab=lab,
        made_from=provenance(project),
        findings=findings(lab, claims),
        claims=claims,
        repairs=repairs(lab),
        speeds=speeds,
        learners=learners,
        lowest_rate=min(rates, default=0),
        tictactoe_grids=_grids(lab, ultimate=False),
        ultimate_grids=_grids(lab, ultimate=True),
        ultimate_agents=ultimate_agents,
        untimed_scores=untimed_scores(lab),
        timed_scores=[Score.timed(match) for match in lab.timed_matches],
        searchers=_searchers(ultimate_agents),
        self_taught=[agent for agent in ultimate_agents if "rating/score" in agent.record.curves],
    )


def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(
        by_opponent=by_opponent,
        charts=charts,
        describe=describe,
        fewest_games=FEWEST_GAMES,
        heat_maps=heat_maps,
        start_verdict=start_verdict,
        tolerance=TOLERANCE,
        verdicts=verdicts,
        widest_interval=WIDEST_INTERVAL,
        words=wording,
    )
    return environment


def _grids(lab: Lab, *, ultimate: bool) -> list[tuple[Result, list[str]]]:
    """List the entries that have a grid, each with the metrics to draw for it."""
    grids = []
    for entry in lab.results.values():
        is_ultimate = entry.record.game != "tictactoe"
        if "grid" not in entry.record.params or is_ultimate != ultimate:
            continue
        points = entry.points
        wanted = _GRID_METRICS if entry.record.kind == "agent" else _OTHER_GRID_METRICS
        keys = [key for key in wanted if all(key in point.metrics for point in points)]
        if keys := keys or _shared_score(points):
            grids.append((entry, keys))
    return grids


def _shared_score(points: list[Result]) -> list[str]:
    """Name a score, if there is one for which all the points met one opponent often enough."""
    # A grid over the simulations gives each point an `mcts` of another strength.
    for baseline in ("mcts", "uniform_2000"):
        key = f"vs_{baseline}/score"
        if all(key in point.metrics for point in points):
            scores = [Score.untimed(point, baseline) for point in points]
            if len(by_opponent(scores)) == 1 and all(score.says_something for score in scores):
                return [key]
    return []


def _searchers(agents: list[Result]) -> dict[str, dict[str, list[Result]]]:
    """Group the points of the `search` entries by their opponent, and then by their entry."""
    groups: dict[str, dict[str, list[Result]]] = {}
    for entry in agents:
        for point in entry.points:
            if entry.record.family != "search" or "search/moves_pruned" not in point.metrics:
                continue
            score = Score.untimed(point, "mcts")
            if score.says_something:
                groups.setdefault(score.opponent, {}).setdefault(entry.name, []).append(point)
    return groups
