"""Turns what users ask for into entrants and a plan."""

import functools
import gc
import random
from collections.abc import Sequence
from dataclasses import dataclass, replace

from noughts.arena import agents, games
from noughts.arena.match import MatchPlan
from noughts.arena.referee import Entrant
from noughts.arena.settings import Terms
from noughts.arena.spec import Spec
from noughts.core.clock import Clock, TimeControl
from noughts.core.errors import NoughtsError
from noughts.core.games import Game, Position
from noughts.core.players import Player, RandomPlayer
from noughts.core.project import Project
from noughts.formats.contests import CONTESTS, require_playable
from noughts.tictactoe.policy import Policy

MAX_TICTACTOE_OPENING = 6


class TablePlayer(Player):
    def __init__(self, policy: Policy, seed: int) -> None:
        self._policy, self._luck = policy, random.Random(seed)

    def choose(self, position: Position, clock: Clock | None) -> str:
        chances = self._policy.probabilities[games.row_of(position)]
        return str(self._luck.choices(range(len(chances)), chances.tolist())[0])


def own_entrant(
    spec: Spec, game: Game, project: Project | None, simulations: int | None = None
) -> Entrant:
    if game == "tictactoe":
        return Entrant(spec.text, functools.partial(TablePlayer, agents.load_policy(spec, project)))
    if spec.name == "random":
        agents.require_game(spec, game, project)
        return Entrant(spec.text, RandomPlayer)
    agent = agents.load_search(spec, game, project)
    if simulations is not None and not agent.capped:
        agent = agent.changed(spec.name, simulations=simulations)
    return Entrant(spec.text, agent.new_player)


def warm_up(game: Game) -> None:
    if game != "tictactoe":
        from noughts.ultimate import agent

        agent.warm_up()


def get_ready_for_a_clock(game: Game) -> None:
    warm_up(game)
    # Otherwise a full garbage collection walks all that numba has loaded, on some player's time.
    gc.freeze()


def default_game(specs: Sequence[Spec]) -> Game:
    contests = [CONTESTS[spec.contest].game for spec in specs if spec.contest]
    if len(set(contests)) > 1:
        raise NoughtsError("These programs' contests have different rules. Choose with --game.")
    return contests[0] if contests else "tictactoe"


@dataclass(frozen=True)
class Field:
    entrants: list[Entrant]
    plan: MatchPlan
    ignore_openings: set[str]
    """The programs on which no opening can be forced."""

    def notes(self) -> list[str]:
        return [
            f"{name} ignores the list of moves on offer, so its games began from the empty board."
            for name in sorted(self.ignore_openings)
        ]

    def plan_for(self, a: Entrant, b: Entrant) -> MatchPlan:
        from_empty_board = {a.name, b.name} & self.ignore_openings
        return replace(self.plan, opening_plies=0) if from_empty_board else self.plan


def assemble(
    specs: Sequence[Spec], game: Game, terms: Terms, project: Project | None, seed: int
) -> Field:
    entrants = [_entrant(spec, game, terms, project) for spec in specs]
    small = game == "tictactoe"
    plies = (2 if small else 3) if terms.opening_plies is None else terms.opening_plies
    if small and plies > MAX_TICTACTOE_OPENING:
        raise NoughtsError(f"A tic-tac-toe opening has at most {MAX_TICTACTOE_OPENING} plies.")
    control = _time_control(specs, terms)
    fair = games.is_drawn if small else None
    plan = MatchPlan(games.set_up(game), (terms.games + 1) // 2, plies, seed, control, is_fair=fair)
    ignore_openings = set()
    if control is not None:
        get_ready_for_a_clock(game)
        for spec, entrant in zip(specs, entrants, strict=True):
            if spec.contest == "codingame" and plies:
                from noughts.arena.outside import ignores_the_list

                if ignores_the_list(entrant, plan.start, control.start()):
                    ignore_openings.add(entrant.name)
    return Field(entrants, plan, ignore_openings)


def _entrant(spec: Spec, game: Game, terms: Terms, project: Project | None) -> Entrant:
    if spec.contest is None:
        return own_entrant(spec, game, project, terms.simulations)
    from noughts.arena.outside import Allowances, outside_entrant

    require_playable(spec.contest, game)
    allowances = Allowances(terms.start_up / 1000, terms.margin / 1000)
    return outside_entrant(spec.text, spec.contest, spec.words(), allowances)


def _time_control(specs: Sequence[Spec], terms: Terms) -> TimeControl | None:
    """An outside program always plays on a clock: by default, that of its contest."""
    if terms.move_time is not None:
        return TimeControl(terms.move_time / 1000, (terms.time_bank or 0) / 1000)
    return next((CONTESTS[spec.contest].control for spec in specs if spec.contest), None)
