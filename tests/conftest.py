import os

import pytest
from hypothesis import settings

from noughts.tictactoe.grading import Grader
from noughts.tictactoe.solver import solved_game
from noughts.tracking.store import QUIET_MLFLOW

os.environ.update(QUIET_MLFLOW)
os.environ.pop("MLFLOW_TRACKING_URI", None)
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def solution():
    return solved_game()


@pytest.fixture(scope="session")
def tree(solution):
    return solution.tree


@pytest.fixture(scope="session")
def grader(solution):
    return Grader(solution)
