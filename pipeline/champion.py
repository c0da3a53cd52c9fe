import shutil
from pathlib import Path

from noughts.core.files import atomic, write_json
from noughts.core.project import NOTHING, Project
from noughts.core.results import Record, publishing
from noughts.core.store import MODEL_FILE
from noughts.ultimate.settings import RULE_SETS
from noughts.ultimate.shipped import champion_folder


def main() -> None:
    """Put each rule set's last leg of training into the package, with a record of its making."""
    project = Project.find().benchmarks()
    last_legs = project.params["champion"]
    record = Record("champion", "agent", "champion", "all", last_legs)
    # The package is no DVC output: the main pipeline depends on it, and would then train it.
    with publishing(project, project.report("champion"), record, ("train/*",)) as folder:
        core_seconds: dict[str, float] = {}
        for game in RULE_SETS:
            last = project.root / last_legs[game]
            legs = _lineage(project, last)
            record.uses(game, last)
            record.metrics |= {f"{game}_{key}": value for key, value in legs[-1].metrics.items()}
            core_seconds |= {leg.name: leg.metrics["train/core_seconds"] for leg in legs}
            with atomic(champion_folder(game)) as shipped:
                shipped.mkdir()
                shutil.copy(last / MODEL_FILE, shipped)
                write_json(shipped / "legs.json", {leg.name: leg.params for leg in legs})
            shutil.copytree(champion_folder(game), folder / game)
        record.metrics["train/core_hours"] = sum(core_seconds.values()) / 3600


def _lineage(project: Project, last: Path) -> list[Record]:
    leg = Record.load(last)
    start = leg.params["start"]
    return [leg] if start == NOTHING else [*_lineage(project, project.root / start), leg]
