"""The report's opening: what this project found. Each finding holds for all of an entry's seeds."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from noughts.evaluate.learning import STEPS
from noughts.experiment.start_verdict import start_verdict
from noughts.experiment.steps import unit_of
from noughts.report.claims import Claim
from noughts.report.descriptions import describe
from noughts.report.lab import Lab
from noughts.report.result import Result
from noughts.report.verdicts import NOT_AS_PUBLISHED
from noughts.report.wording import listed, percent

_OPTIMAL = "grade/optimal_move_rate"


@dataclass(frozen=True)
class Finding:
    headline: str
    details: str
    game: list[str] | None = None
    """The moves of a game to draw beside it."""


def findings(lab: Lab, claims: list[Claim]) -> list[Finding]:
    return [*_tictactoe(lab), *_ultimate(lab), _tally(claims)]


def _tictactoe(lab: Lab) -> Iterator[Finding]:
    if agents := lab.trained_agents:
        yield _best_agent(agents)
        yield from _who_can_be_beaten(agents)
        yield from _learning_speed(agents)
    for tournament in lab.of_kind("tournament", ultimate=False):
        yield _tictactoe_winner(tournament, lab.agents)


def _best_agent(agents: list[Result]) -> Finding:
    best = agents[0]
    leaders = [agent.name for agent in agents if agent.ranking_key == best.ranking_key]
    rivals = "Of those that never lose, none" if best.is_unbeatable else "None that is as safe"
    details = f"{rivals} beats random play more often: {best.win_rate:.1%} of games."
    if len(leaders) == 1:
        details = f"{describe(best)} {details}"
    return Finding(f"Best trained agent at tic-tac-toe: {listed(leaders)}.", details)


def _who_can_be_beaten(agents: list[Result]) -> Iterator[Finding]:
    unbeatable = [agent.name for agent in agents if agent.is_unbeatable]
    details = ""
    if unbeatable:
        details = f"No opponent wins against {listed(unbeatable)}, in either seat, on any seed."
    yield Finding(f"{len(unbeatable)} of {len(agents)} trained agents can't be beaten.", details)

    beatable = [agent for agent in agents if agent.weakest_seed.lost_game]
    sampled = [agent.name for agent in agents if not (agent.is_unbeatable or agent in beatable)]
    if sampled:
        details = f"No game found a loss for {listed(sampled)}, but those grades are not exact."
        yield Finding("Some grades are sampled.", details)

    on_some_seeds = [
        f"{agent.name} on {agent.seeds - agent.unbeatable_seeds} of {agent.seeds}"
        for agent in beatable
        if agent.unbeatable_seeds > 0
    ]
    if on_some_seeds:
        yield Finding("It depends on the seed.", f"These can be beaten: {listed(on_some_seeds)}.")
    if beatable:
        yield _a_lost_game(max(beatable, key=lambda agent: agent.metrics[_OPTIMAL]))


def _a_lost_game(agent: Result) -> Finding:
    seed = agent.weakest_seed
    game = seed.lost_game
    assert game is not None
    who = f"Its seed {seed.record.params['seed']}" if agent.seeds > 1 else "It"
    how = "has no move, and forfeits" if seed.forfeits else "loses"
    ending = ":" if game.moves else "."
    details = (
        f"It plays {percent(agent.metrics, _OPTIMAL)} optimal moves. "
        f"{who} {how} as {game.seat.upper()}{ending}"
    )
    return Finding(f"Even {agent.name} can be beaten.", details, game.moves)


def _learning_speed(agents: list[Result]) -> Iterator[Finding]:
    learners = [
        agent
        for agent in agents
        if STEPS in agent.metrics and unit_of(agent.record) in ("games", "moves")
    ]
    learners.sort(key=lambda agent: (unit_of(agent.record), agent.metrics[STEPS]))
    times = [
        f"{agent.name} after {agent.metrics[STEPS]:,.0f} {unit_of(agent.record)}"
        for agent in learners
    ]
    if times:
        yield Finding("Learning speed.", f"On average, no game beats {listed(times)}.")


def _tictactoe_winner(tournament: Result, leaderboard: list[Result]) -> Finding:
    ranking = tournament.table("ranking.csv")
    winners = list(ranking.index[ranking["rank"] == 1])
    players = [agent for agent in leaderboard if agent.name in ranking.index]
    sentences = [f"The score is {ranking['score'].iloc[0]:.1%}, among {len(ranking)} players."]
    # The leaderboard's leader has been described already.
    winner = next((agent for agent in players[1:] if agent.name == winners[0]), None)
    if winner:
        sentences.append(f"{winner.name} is this: {describe(winner)}")
    if players and players[0].name not in winners:
        sentences.append(
            f"{players[0].name} leads the leaderboard, which asks who never loses, and then who "
            "beats random play. A tournament pays for beating the other agents, whose mistakes "
            "are not random."
        )
    if any(agent.seeds > 1 for agent in players):
        sentences.append("Only each entry's first seed plays, so other seeds may rank otherwise.")
    headline = f"Top of the tournament {tournament.name}: {listed(winners)}."
    return Finding(headline, " ".join(sentences))


def _ultimate(lab: Lab) -> Iterator[Finding]:
    for tournament in lab.of_kind("tournament", ultimate=True):
        yield _ultimate_winner(tournament)
    for agent in lab.of_kind("agent", ultimate=True):
        for point in agent.points:
            if verdict := start_verdict(point.record):
                yield Finding(verdict.headline, f"{verdict.details} {describe(point)}")
        if agent.record.family != "search":
            score = percent(agent.metrics, "vs_mcts/score")
            yield Finding(
                f"{agent.name} scores {score} against mcts in {agent.record.game}.",
                f"{describe(agent)} Here mcts has {agent.simulations:,} simulations a move.",
            )
    scores = [
        f"{percent(match.figures, 'score')} in {match.game} at {match.clock}"
        for match in lab.against_mcts("champion")
    ]
    if scores:
        yield Finding("The champion against mcts, at equal time.", f"It scores {listed(scores)}.")


def _ultimate_winner(tournament: Result) -> Finding:
    first, second = tournament.table("ranking.csv").index[:2]
    if _beat_beyond_noise(tournament, first, second):
        details = f"It beat the runner-up, {second}, by more than noise."
    else:
        details = f"Its games with the runner-up, {second}, show no lead beyond noise."
    if first == "champion":
        details = f"It is the self-play agent that comes with Noughts. {details}"
    headline = f"Top of the tournament {tournament.name} ({tournament.record.game}): {first}."
    return Finding(headline, details)


def _beat_beyond_noise(tournament: Result, winner: str, loser: str) -> bool:
    # Each pair has one row, with the score of its player `a`.
    pairings = tournament.table("pairings.csv").reset_index().set_index(["a", "b"])
    if (winner, loser) in pairings.index:
        return bool(pairings["score_low"][winner, loser] > 0.5)
    return bool(pairings["score_high"][loser, winner] < 0.5)


def _tally(claims: list[Claim]) -> Finding:
    verdicts = Counter(claim.verdict for claim in claims)
    changed = verdicts.pop(NOT_AS_PUBLISHED, 0)
    counts = [f"{verdict}: {count}" for verdict, count in verdicts.most_common()]
    details = f"{'; '.join(counts).capitalize()}."
    if changed:
        details += f" {changed} more are left out: their entries are not as published."
    return Finding(f"{verdicts.total()} published claims were checked.", details)
