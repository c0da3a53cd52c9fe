from noughts.agents.names import BUILTIN, Spec
from noughts.experiment.check import Checked
from noughts.experiment.project import Project
from noughts.games.registry import SOLVED
from noughts.runtime.files import write_json, write_text
from noughts.runtime.settings import ITSELF, NOTHING
from noughts.search.evaluator import EVALUATORS
from pipeline.fingerprints import source_files
from pipeline.roots import roots_of, to_play, with_game
from pipeline.sources import roots_file

# The same bytes every time, so that the stages which name them are not run again.
PLACEHOLDERS = {
    "data/.checked": "params.yaml was checked before the other stages ran.\n",
    ITSELF: "Stands for the agent itself, where an entry must name an opponent.\n",
    "models/mcts": "Stands for the built-in search, which is code and settings alone.\n",
    "models/champion": "Stands for the built-in champion, whose weights are in the package.\n",
    "models/champion_v1": "Stands for the first release's champion, which is in the package too.\n",
    NOTHING: "Stands for no model, where an entry must name one.\n",
}


def main(benchmark: bool = False) -> None:
    """Check all of params.yaml, before DVC deletes any result to make it again."""
    project = Project.find(benchmark)
    checked = Checked(project)
    roots = {entry.name: roots_of(entry, checked) for entry in checked.entries.values()}
    # An entry's name starts with a letter.
    roots |= {f"_{stage}": [f"pipeline.{stage}", *more] for stage, more in _fixed_stages().items()}
    # The report shows the play of each agent that it has an exact grade of.
    for entry in checked.entries.values():
        if entry.about.makes == "agent" and entry.game in SOLVED:
            roots["_report"] += with_game(
                to_play(Spec.parse(entry.name), entry.game, checked), entry.game
            )
    write_json(roots_file(project), roots)
    for path, text in PLACEHOLDERS.items():
        write_text(project.root / path, text)


def _fixed_stages() -> dict[str, list[str]]:
    """What each loads by name."""
    tables = [BUILTIN[name].module for name in ("random", "perfect", "heuristic")]
    speed = [EVALUATORS.modules["none"], BUILTIN["random"].module, EVALUATORS.modules["value"]]
    weights = source_files("weights/*/*")
    pages = [*source_files("experiment/report/templates/*"), *weights]
    return {
        "enumerate": [],
        "builtin": tables,
        "lineups": [],
        "report": [EVALUATORS.modules["none"], "noughts.games.tictactoe.position", *pages],
        "champion": [],
        "speed": [*with_game(speed, "ultimate"), *with_game(speed, "tictactoe"), *weights],
    }
