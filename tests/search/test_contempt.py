import pytest

from noughts.evaluate.sampled.measures import against
from noughts.games.catalog import new_game
from noughts.search.tree import DRAWN, ROOT
from support import builtin, random_game

GAME = "ultimate-count"


@pytest.mark.parametrize("moves", ["4 0 8 2 1 7", "4 0 8 2 1 7 6"])
def test_a_proven_draw_counts_against_whoever_searches(moves):
    searcher = builtin("mcts", "tictactoe", contempt=0.25).fresh(1).searcher
    searcher.search(new_game("tictactoe", moves=moves), simulations=1000)
    root = searcher.tree.nodes[ROOT]
    # A node's figures are those of the side that moved into it.
    assert (root.proof, root.estimate) == (DRAWN, 0.25)
    assert searcher.reports()[searcher.best_move].value == 0


def test_one_sides_tree_is_not_kept_for_the_other():
    position = random_game(GAME, 1)[1][10]

    def kept(contempt, plies):
        searcher, at = builtin("champion", GAME, contempt=contempt).fresh(1).searcher, position
        searcher.search(at, simulations=3000)
        at = at.play(searcher.best_move)
        if plies == 2:
            at = at.play(builtin("champion", GAME, simulations=3000).fresh(1).choose(at, None))
        searcher.search(at, simulations=1)
        return searcher.tree.nodes[ROOT].visits > 1

    assert (kept(0, 1), kept(0.2, 1), kept(0.2, 2)) == (True, False, True)


def test_analysis_is_impartial():
    position = random_game(GAME, 1)[1][10]
    agents = (builtin("champion", GAME, contempt=level, simulations=300) for level in (0, 0.5))
    plain, bold = (agent.view(position, None) for agent in agents)
    assert plain == bold


def test_with_contempt_fewer_games_are_drawn():
    def draws(contempt):
        agent = builtin("champion", "ultimate", contempt=contempt, simulations=200, nodes=10**4)
        return against(agent, agent, 100, 1)["vs_champion/draws"]

    assert draws(0.8) < 0.8 * draws(0)
