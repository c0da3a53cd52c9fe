"""Fills the report's template."""

from pathlib import Path

import jinja2

from noughts.evaluate.sampled.statistics import elo_text
from noughts.experiment.grid_plot import GRID_PLOT
from noughts.experiment.project import Project
from noughts.experiment.results import provenance
from noughts.experiment.steps import unit_of
from noughts.report import charts, heat_maps
from noughts.report.claims import check_claims
from noughts.report.descriptions import describe
from noughts.report.findings import findings
from noughts.report.lab import Lab, percent
from noughts.report.repairs import repairs, worst_cases
from noughts.support.text import share

_CURVE = "grade/optimal_move_rate"


def render(project: Project) -> str:
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {"share": share, "elo": elo_text}
    helpers = {"percent": percent, "worst_cases": worst_cases, "describe": describe}
    templates.globals |= {"charts": charts, "heat_maps": heat_maps, "unit_of": unit_of, **helpers}

    lab = Lab(project)
    claims, searchers = check_claims(lab), lab.of_kind("agent", ultimate=True)
    learners = [
        r for r in lab.of_kind("agent", ultimate=False) if r.record.curves.get(_CURVE, [])[1:]
    ]
    return templates.get_template("report.html").render(
        lab=lab,
        made_from=provenance(project),
        findings=findings(lab, claims),
        claims=claims,
        repairs=repairs(lab),
        learners=learners,
        lowest=min((value for r in learners for _, value in r.record.curves[_CURVE]), default=0),
        grids={
            (name, result.record.game == "tictactoe"): charts.embedded(
                "png", (result.folder / GRID_PLOT).read_bytes()
            )
            for name, result in lab.results.items()
            if GRID_PLOT in result.record.files
        },
        ultimate_agents=searchers,
        searchers=[result for result in searchers if result.record.family == "search"],
        self_taught=[result for result in searchers if "rating/score" in result.record.curves],
    )
