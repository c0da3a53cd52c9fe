"""A mark as plain text."""

from typing import Any

from noughts.classroom.assignment import Assignment
from noughts.classroom.feedback import RESULTS, Crash, feedback_on
from noughts.classroom.marking import Mark
from noughts.games.game import Seat
from noughts.support.text import lines_for_a_terminal, table


def as_text(mark: Mark, assignment: Assignment, *, with_error: bool = True) -> str:
    row = mark.row
    feedback = feedback_on(mark, assignment)
    parts = []
    if row["status"] != "error":
        parts += _exact(mark, mark.table.seats) if mark.table else _sampled(mark)
    if row["status"] != "ok":
        parts.append(f"Status: {row['status']}. {row['note']}".strip())
    elif row["note"]:
        parts.append(row["note"])
    if with_error and "error" in row:
        parts.append(row["error"])
    if feedback.crash:
        parts.append(_crash(feedback.crash))
    if assignment.rubric:
        parts += [_points(row, assignment), f"{feedback.headline} {feedback.next_step}"]
    return lines_for_a_terminal("\n\n".join(parts))


def _exact(mark: Mark, seats: tuple[Seat, ...]) -> list[str]:
    card = mark.row
    results = [
        [opponent, seat.upper()]
        + [f"{card[f'{end}_rate_{seat}{suffix}']:.2%}" for end in ("win", "draw", "loss")]
        for opponent, suffix in (("random", ""), ("perfect", "_vs_perfect"))
        for seat in seats
    ]
    lines = [_worst_case(card, seat) for seat in seats]
    rates = ("-" if rate is None else f"{rate:.0%}" for rate in card["optimal_move_rate_by_ply"])
    lines.append(f"Optimal moves by ply: {' '.join(rates)}")
    lines.append(f"Wins thrown away: {card['thrown_win_rate']:.2%}")
    if card["slower_win_rate"] > 1e-9:
        lines[-1] += f" (and {card['slower_win_rate']:.2%} only won more slowly)"
    lines.append(f"Missed blocks that lose: {card['costly_missed_block_rate']:.2%}")
    harmless = card["missed_block_rate"] - card["costly_missed_block_rate"]
    if harmless > 1e-9:
        lines[-1] += f" (and {harmless:.2%} in games that were lost anyway)"
    lines.append(f"Occupied cells picked before masking: {card['illegal_pick_rate']:.2%}")
    return [
        f"{mark.file}: {card['optimal_move_rate']:.2%} optimal moves\n{card['verdict']}",
        table(["against", "as", "win", "draw", "loss"], results),
        "\n".join(lines),
    ]


def _worst_case(card: dict[str, Any], seat: Seat) -> str:
    result = RESULTS[card[f"worst_case_{seat}"]]
    game = card[f"worst_game_{seat}"]
    title = f"Worst case as {seat.upper()}"
    if not card["exact"]:
        title += ", of the games played"
    if game is None:
        return f"{title}: not known, since it ran out of time"
    return f"{title}: {result}, as in the game {game}" if game else f"{title}: it has no first move"


def _sampled(mark: Mark) -> list[str]:
    card = mark.row
    opponents = [key.removesuffix("/score") for key in card if key.endswith("/score")]
    scores = [
        [
            at.removeprefix("vs_"),
            card[f"{at}/games"],
            f"{card[f'{at}/score']:.1%}",
            f"{card[f'{at}/score_low']:.1%} to {card[f'{at}/score_high']:.1%}",
        ]
        for at in opponents
    ]
    endgames = "It ignores the moves on offer, so it can't be set up in the solved endgames."
    if "endgames/optimal_move_rate" in card:
        rate, chance = card["endgames/optimal_move_rate"], card["endgames/optimal_by_chance"]
        endgames = f"Optimal moves in solved endgames: {rate:.1%}, and {chance:.1%} by chance"
    return [
        f"{mark.file}: this game is not solved, so its grade is sampled.",
        table(["against", "games", "score", "95% interval"], scores),
        endgames,
    ]


def _crash(crash: Crash) -> str:
    how = "hangs" if crash.fault.hung else "fails"
    lines = [f"It {how} here, with {crash.position.mover.upper()} to move:"]
    lines += [f"    {line}" for line in crash.position.diagram().splitlines()]
    if crash.fault.code:
        lines += ["It was on this line:", f"    {crash.fault.code}"]
    return "\n".join([*lines, "To see it again:", f"    {crash.command}"])


def _points(row: dict[str, Any], assignment: Assignment) -> str:
    lines = [f"Points: {row['points']:g} of {assignment.full_points:g}"]
    for metric, points in assignment.earned(row).items():
        lines.append(f"  {points:g} of {assignment.rubric[metric]:g}: {assignment.metrics[metric]}")
    return "\n".join(lines)
