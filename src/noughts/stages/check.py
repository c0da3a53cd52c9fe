"""The first stage. All the others wait for it, because DVC deletes a result before remaking it."""

from noughts.experiment.check import Checked
from noughts.experiment.project import Project
from noughts.support.files import write_text
from noughts.support.settings import ITSELF, NOTHING

# The same bytes every time, so that the stages which name them are not run again.
PLACEHOLDERS = {
    "data/.checked": "params.yaml was checked before the other stages ran.\n",
    ITSELF: "Stands for the agent itself, where an entry must name an opponent.\n",
    "models/mcts": "Stands for the built-in search, which is code and settings alone.\n",
    "models/champion": "Stands for the built-in champion, whose weights are in the package.\n",
    "models/champion_v1": "Stands for the champion's baseline, which is in the package too.\n",
    NOTHING: "Stands for no model, where an entry must name one.\n",
}


def check_params(project: Project) -> None:
    Checked(project)
    for path, text in PLACEHOLDERS.items():
        write_text(project.root / path, text)
