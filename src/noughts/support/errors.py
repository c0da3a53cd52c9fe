"""The one exception that users are meant to see."""

import difflib
from collections.abc import Iterable

MIN_SIMILARITY = 0.7
MAX_LISTED = 24


class NoughtsError(Exception):
    """Bad input. The message names the cause and, where there is one, the cure."""


def suggest(given: object, choices: Iterable[str]) -> str:
    """Writes a sentence that offers the choice nearest to a wrong one, or else lists them."""
    options = sorted(choices)
    if not options:
        return "There is none to choose from."
    by_name = {_last_part(option): option for option in options}
    near = difflib.get_close_matches(_last_part(str(given)), by_name, n=1, cutoff=MIN_SIMILARITY)
    if near:
        return f"Did you mean '{by_name[near[0]]}'?"
    listed = ", ".join(options[:MAX_LISTED])
    if len(options) > MAX_LISTED:
        listed += f", and {len(options) - MAX_LISTED} more"
    return f"Choose from: {listed}."


def _last_part(path: str) -> str:
    """A shared folder, such as `models/`, would make any two names look alike."""
    return path.rpartition("/")[2].lower()
