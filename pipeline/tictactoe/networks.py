from noughts.core.project import Project
from noughts.core.results import Record
from noughts.core.store import Stored
from noughts.tictactoe.learners import network
from noughts.tictactoe.learners.supervised import choose_examples, fit_and_score
from noughts.tictactoe.settings import Network
from pipeline.tictactoe.shared import GAME, AgentWriter, read_rows, read_solution, train_agents


def main(name: str) -> None:
    """Train and grade one entry of `torch`."""
    project = Project.find()
    entry = project.entry("torch", name, Network)
    record = Record.of(project, "torch", name, entry, kind="agent", game=GAME)
    solution, rows = read_solution(project), read_rows(project, entry.dataset, record)

    def train(settings: Network, seed: int, agent: AgentWriter) -> None:
        fitted = fit_and_score(
            solution,
            choose_examples(rows, settings),
            lambda examples: network.fit(solution.tree, examples, settings, seed),
            settings,
            seed,
        )
        for snapshot in fitted.model.snapshots:
            agent.add_snapshot(snapshot)
        agent.record.metrics |= fitted.metrics
        agent.record.metrics["fit/published_test_cell"] = network.published_test_cell(fitted.model)
        agent.finish(fitted.policy)
        weights = {
            key: part.cpu().numpy() for key, part in fitted.model.layers.state_dict().items()
        }
        Stored("weights", GAME, {}, weights).save(agent.folder / "weights.npz")

    train_agents(project, record, entry, solution, train)
