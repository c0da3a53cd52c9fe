"""Fills the report's template."""

from pathlib import Path

import jinja2

from noughts.evaluate.sampled.statistics import elo_text
from noughts.experiment.grid_plot import GRID_PLOT
from noughts.experiment.project import Project
from noughts.experiment.results import provenance
from noughts.experiment.start_verdict import start_verdict
from noughts.experiment.steps import unit_of
from noughts.report import charts, heat_maps
from noughts.report.claims import check_claims
from noughts.report.descriptions import describe
from noughts.report.findings import findings
from noughts.report.lab import Lab
from noughts.report.repairs import repairs
from noughts.report.wording import percent, worst_cases
from noughts.support.text import share

_CURVE = "grade/optimal_move_rate"


def render(project: Project) -> str:
    """Return the whole report as one page of HTML."""
    lab = Lab(project)
    claims = check_claims(lab)
    learners = [
        agent
        for agent in lab.of_kind("agent", ultimate=False)
        if len(agent.record.curves.get(_CURVE, [])) > 1
    ]
    rates = [rate for agent in learners for _, rate in agent.record.curves[_CURVE]]
    ultimate_agents = lab.of_kind("agent", ultimate=True)
    template = _environment().get_template("report.html")
    return template.render(
        lab=lab,
        made_from=provenance(project),
        findings=findings(lab, claims),
        claims=claims,
        repairs=repairs(lab),
        learners=learners,
        lowest_rate=min(rates, default=0),
        tictactoe_grids=_grid_plots(lab, ultimate=False),
        ultimate_grids=_grid_plots(lab, ultimate=True),
        ultimate_agents=ultimate_agents,
        searchers=[agent for agent in ultimate_agents if agent.record.family == "search"],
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
    environment.filters.update(share=share, elo=elo_text)
    environment.globals.update(
        charts=charts,
        describe=describe,
        heat_maps=heat_maps,
        percent=percent,
        start_verdict=start_verdict,
        unit_of=unit_of,
        worst_cases=worst_cases,
    )
    return environment


def _grid_plots(lab: Lab, *, ultimate: bool) -> dict[str, str]:
    """The plot of each entry that has a grid, for Ultimate or else for tic-tac-toe."""
    plots = {}
    for name, result in lab.results.items():
        is_ultimate = result.record.game != "tictactoe"
        if GRID_PLOT in result.record.files and is_ultimate == ultimate:
            plots[name] = charts.data_uri("png", (result.folder / GRID_PLOT).read_bytes())
    return plots
