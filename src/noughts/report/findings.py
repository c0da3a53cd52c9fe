"""The report's opening: what this project found. Each finding holds for all of an entry's seeds."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from noughts.experiment.start_verdict import start_verdict
from noughts.report.claims import Claim
from noughts.report.descriptions import describe
from noughts.report.lab import Lab
from noughts.report.result import Result
from noughts.report.scores import Score
from noughts.report.speed import speeds_by_unit
from noughts.report.verdicts import (
    FAILS,
    HOLDS,
    NOT_AS_PUBLISHED,
    NOT_TIMED,
    PARTLY,
    TOO_CLOSE,
)
from noughts.report.wording import counted, estimated, listed, measured, percent, rules_of, safety

_OPTIMAL = "grade/optimal_move_rate"
# What is said of one claim with each verdict, and of several.
_VERDICT_PHRASES = {
    HOLDS: ("holds", "hold"),
    PARTLY: ("partly holds", "partly hold"),
    FAILS: ("fails", "fail"),
    TOO_CLOSE: ("is too close to call", "are too close to call"),
}


@dataclass(frozen=True)
class Finding:
    headline: str
    details: str
    game: list[str] | None = None
    """The moves of a game to draw beside it."""
    items: tuple[str, ...] = ()
    """The lines of a list to show under it."""


def findings(lab: Lab, claims: list[Claim]) -> list[Finding]:
    found = [*_tictactoe(lab), *_ultimate(lab)]
    has_trained = lab.trained_agents or lab.of_kind("agent", ultimate=True)
    if not has_trained:
        advice = "Add an entry to params.yaml, and run “dvc repro” again."
        found.insert(0, Finding("No agent has been trained yet.", advice))
    if claims:
        found.append(_tally(claims))
    return found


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
    wins = f"share of wins against random play is {estimated(best.wins_against_random)}"
    if len(leaders) > 1:
        headline = f"{listed(leaders)} share first place among the trained tic-tac-toe agents."
        return Finding(headline, f"Their {wins}.")
    if len(agents) == 1:
        headline = f"{best.name} is the only trained tic-tac-toe agent."
    else:
        headline = f"{best.name} ranks first among the trained tic-tac-toe agents."
    return Finding(headline, f"{describe(best)} It {safety(best)}. Its {wins}.")


def _who_can_be_beaten(agents: list[Result]) -> Iterator[Finding]:
    unbeatable = [agent.name for agent in agents if agent.is_unbeatable]
    beatable = [agent for agent in agents if agent.beatable_seeds]
    sampled = [agent.name for agent in agents if not (agent.is_unbeatable or agent in beatable)]
    # The first finding has said all this of an only agent.
    if len(agents) > 1 and unbeatable:
        details = f"No opponent can beat {listed(unbeatable)}, as X or as O."
        yield Finding(_how_many_never_lose(len(unbeatable), len(agents)), details)
    elif len(agents) > 1 and not sampled:
        some_hold_out = any(agent.unbeatable_seeds for agent in agents)
        details = "Each loses on at least one of its seeds." if some_hold_out else ""
        yield Finding("Every trained tic-tac-toe agent can be beaten.", details)
    if sampled:
        details = "Only a sample of games could be played, and none of those was lost."
        yield Finding(f"It is not known whether {listed(sampled)} can be beaten.", details)

    on_some_seeds = [
        f"{agent.name} can be beaten on {agent.beatable_seeds} of its {agent.seeds} seeds"
        for agent in beatable
        if agent.unbeatable_seeds > 0
    ]
    if on_some_seeds:
        details = (
            f"The same training was run with several random seeds, and {listed(on_some_seeds)}."
        )
        yield Finding("Luck in training matters.", details)
    if beatable:
        yield _a_lost_game(max(beatable, key=lambda agent: agent.metrics[_OPTIMAL]))


def _how_many_never_lose(unbeatable: int, agents: int) -> str:
    if unbeatable == agents:
        return "Every trained tic-tac-toe agent is unbeatable."
    verb = "is" if unbeatable == 1 else "are"
    return f"Of the {agents} trained tic-tac-toe agents, {unbeatable} {verb} unbeatable."


def _a_lost_game(agent: Result) -> Finding:
    seed = agent.weakest_seed
    game = seed.lost_game
    assert game is not None
    who = f"its seed {seed.record.params['seed']}" if agent.seeds > 1 else "it"
    how = "has no move and forfeits" if seed.forfeits else "loses"
    where = "In this game" if game.moves else "On the empty board"
    details = (
        f"Its share of optimal moves is {measured(agent, _OPTIMAL)}. "
        f"{where}, {who} {how} as {game.seat.upper()}."
    )
    return Finding(f"Here is how to beat {agent.name}.", details, game.moves)


def _learning_speed(agents: list[Result]) -> Iterator[Finding]:
    groups = speeds_by_unit(agents).values()
    # Value iteration works its table out from the rules, and does not learn from experience.
    speeds = [
        speed
        for group in groups
        for speed in group
        if speed.agent.is_unbeatable and not speed.agent.is_exact
    ]
    if not speeds:
        return
    details = ""
    if len({speed.unit for speed in speeds}) > 1:
        details = "Compare only the figures that count the same thing."
    items = tuple(f"{speed.agent.name}: {speed.text}" for speed in speeds)
    yield Finding("This much training made an agent unbeatable.", details, items=items)


def _tictactoe_winner(tournament: Result, leaderboard: list[Result]) -> Finding:
    ranking = tournament.table("ranking.csv")
    winners = list(ranking.index[ranking["rank"] == 1])
    players = [agent for agent in leaderboard if agent.name in ranking.index]
    who = "It" if len(winners) == 1 else "Each"
    others = counted(len(ranking) - 1, "other players")
    sentences = [f"{who} scores {percent(ranking['score'].iloc[0])} against {others}."]
    if players and players[0].name not in winners:
        sentences.append(
            f"The leaderboard puts {players[0].name} ahead, since it asks who never loses, and "
            "then who beats random play. Here the opponents are the other agents."
        )
    if any(agent.seeds > 1 for agent in players):
        sentences.append("Only each agent's first seed plays, and other seeds may rank otherwise.")
    verb = "wins" if len(winners) == 1 else "share first place in"
    headline = f"{listed(winners)} {verb} the tic-tac-toe tournament {tournament.name}."
    return Finding(headline, " ".join(sentences))


def _ultimate(lab: Lab) -> Iterator[Finding]:
    for tournament in lab.of_kind("tournament", ultimate=True):
        yield _ultimate_winner(tournament)
    for agent in lab.of_kind("agent", ultimate=True):
        for point in agent.points:
            if verdict := start_verdict(point.record):
                yield Finding(verdict.headline, f"{verdict.details} {describe(point)}")
        if agent.record.family != "search" and "vs_mcts/score" in agent.metrics:
            score = Score.untimed(agent, "mcts")
            if score.says_something:
                details = f"It scores {score.text} against {score.opponent}. {describe(agent)}"
                yield Finding(_against_mcts(score), details)
    timed = [Score.timed(match) for match in lab.against_mcts("champion")]
    items = tuple(f"{one.text} against {one.opponent}" for one in timed if one.says_something)
    if items:
        details = "These are its scores, each on different terms." if len(items) > 1 else ""
        yield Finding("The champion also played on a clock.", details, items=items)


def _against_mcts(score: Score) -> str:
    """Say which is the stronger, if the whole interval is on one side of an even score."""
    low, high = score.estimate.interval or (score.estimate.mean, score.estimate.mean)
    if low > 0.5:
        return f"At Ultimate, {score.agent} is stronger than mcts, the plain search."
    if high < 0.5:
        return f"At Ultimate, {score.agent} is weaker than mcts, the plain search."
    return f"At Ultimate, {score.agent} and mcts, the plain search, are too close to call."


def _ultimate_winner(tournament: Result) -> Finding:
    first, second = tournament.table("ranking.csv").index[:2]
    sentences = []
    if first == "champion":
        sentences.append("It comes with Noughts, and learned by playing against itself.")
    if _beat_beyond_noise(tournament, first, second):
        sentences.append(f"It beat the runner-up, {second}, by more than luck can explain.")
    else:
        sentences.append(f"Its games with the runner-up, {second}, don't show which is stronger.")
    sentences.append(f"They played under {rules_of(tournament.record.game)}.")
    headline = f"{first} ranks first in the Ultimate tournament {tournament.name}."
    return Finding(headline, " ".join(sentences))


def _beat_beyond_noise(tournament: Result, winner: str, loser: str) -> bool:
    # Each pair has one row, with the score of its player `a`.
    pairings = tournament.table("pairings.csv").reset_index().set_index(["a", "b"])
    if (winner, loser) in pairings.index:
        return bool(pairings["score_low"][winner, loser] > 0.5)
    return bool(pairings["score_high"][loser, winner] < 0.5)


def _tally(claims: list[Claim]) -> Finding:
    verdicts = Counter(claim.verdict for claim in claims)
    unjudged = verdicts.pop(NOT_AS_PUBLISHED, 0) + verdicts.pop(NOT_TIMED, 0)
    counts = [
        f"{verdicts[verdict]} {of_one if verdicts[verdict] == 1 else of_several}"
        for verdict, (of_one, of_several) in _VERDICT_PHRASES.items()
        if verdict in verdicts
    ]
    sentences = [f"Of those, {listed(counts)}."] if counts else []
    if unjudged:
        others = counted(unjudged, "other claims")
        sentences.append(f"It could not judge {others}, whose terms it did not follow.")
    headline = f"This project checked {counted(verdicts.total(), 'published claims')}."
    return Finding(headline, " ".join(sentences))
