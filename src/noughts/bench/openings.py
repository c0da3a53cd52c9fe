"""The stage that finds the balanced openings."""

from itertools import islice

from noughts.agents.searching import champion_v1
from noughts.evaluate.sampled.openings import balanced_file
from noughts.games.catalog import get_game
from noughts.games.registry import rule_sets
from noughts.learn.search.lines import balanced_openings
from noughts.support.files import write_text
from noughts.support.progress import progress
from noughts.support.seeds import generator

COUNT = 500
# Tuning starts its games at an odd ply, so that it meets none of these openings.
PLIES = 6
SIMULATIONS = 5000


def write_balanced_openings() -> None:
    """Put a set of balanced openings for each rule set into the package."""
    for game in rule_sets("ultimate"):
        judge = champion_v1(get_game(game)).changed(simulations=SIMULATIONS)
        found = islice(balanced_openings(judge, PLIES, generator(1, "balanced", game)), COUNT)
        lines = sorted(" ".join(moves) + "\n" for moves in progress(found, "Searching", COUNT))
        write_text(balanced_file(game), "".join(lines))
