from noughts.config.check import check
from noughts.core.files import write_text
from noughts.core.project import ITSELF, MCTS, NOTHING, Project

# The same bytes every time, so that the stages which wait for this one are not run again.
OUTPUTS = {
    "data/.checked": "params.yaml was checked before the other stages ran.\n",
    ITSELF: "Stands for the agent itself, where an entry must name an opponent.\n",
    MCTS: "Stands for the built-in search, which is code and settings alone.\n",
    NOTHING: "Stands for no model, where an entry must name one.\n",
}


def main() -> None:
    """Check all of params.yaml, before DVC deletes any result to make it again."""
    project = Project.find()
    check(project)
    for path, text in OUTPUTS.items():
        write_text(project.root / path, text)
