from noughts.core.project import Project
from noughts.core.results import Record
from noughts.core.store import Stored
from noughts.tictactoe.learners import network
from noughts.tictactoe.learners.supervised import fit_and_score
from noughts.tictactoe.settings import Network
from pipeline.tictactoe.shared import GAME, read_examples, read_solution, writing_agent


def main(name: str) -> None:
    """Train and grade one entry of `torch`."""
    project = Project.find()
    settings, seed = project.entry("torch", name, Network), project.seed
    record = Record.of(project, "torch", name, settings, kind="agent", game=GAME)
    solution = read_solution(project)
    tree = solution.tree
    with writing_agent(project, record, solution) as agent:
        examples = read_examples(project, settings, record)
        fitted = fit_and_score(
            solution, examples, lambda rows: network.fit(tree, rows, settings, seed), settings, seed
        )
        for snapshot in fitted.model.snapshots:
            agent.add_snapshot(snapshot)
        record.metrics |= fitted.metrics
        record.metrics["fit/published_test_cell"] = network.published_test_cell(fitted.model)
        agent.finish(fitted.policy)
        weights = {
            key: part.cpu().numpy() for key, part in fitted.model.layers.state_dict().items()
        }
        Stored("weights", GAME, {}, weights).save(agent.folder / "weights.npz")
