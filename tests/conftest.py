import os
import runpy

import pytest
from hypothesis import settings

from noughts.games.catalog import get_game
from noughts.search.minimax import solve
from noughts.tracking.store import QUIET_MLFLOW
from support import STARTUP

runpy.run_path(STARTUP)
os.environ["PYTHONPATH"] = str(STARTUP.parent)
os.environ.update(QUIET_MLFLOW)
os.environ.pop("MLFLOW_TRACKING_URI", None)
os.environ.pop("MLFLOW_EXPERIMENT_NAME", None)
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def tree():
    return get_game("tictactoe").tree


@pytest.fixture(scope="session")
def solution(tree):
    return solve(tree)


@pytest.fixture(scope="module")
def playwright():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright


@pytest.fixture(scope="module")
def chromium(playwright):
    from browsers import launch

    with launch(playwright, "chromium") as browser:
        yield browser


@pytest.fixture(scope="module")
def firefox(playwright):
    from browsers import launch

    with launch(playwright, "firefox") as browser:
        yield browser


@pytest.fixture(scope="module", params=["chromium", "firefox"])
def browser(request):
    return request.getfixturevalue(request.param)


def pytest_collection_modifyitems(items):
    """The slowest files go first, so that the workers finish together."""
    first = [
        "test_repro.py",
        "test_manual.py",
        "test_own_project.py",
        "test_combinations.py",
        "test_released.py",
        "test_upgrade.py",
        "test_third_game.py",
        "test_playing.py",
        "test_long_runs.py",
    ]
    items.sort(key=lambda item: [*first, item.path.name].index(item.path.name))
