"""The one exception that users are meant to see."""

import difflib
from collections.abc import Iterable

ALIKE = 0.7
LISTED = 24


class NoughtsError(Exception):
    """Bad input. The message names the cause and, where there is one, the cure."""


def suggest(given: object, choices: Iterable[str]) -> str:
    """A sentence that offers the choice that a wrong one is a slip for, or else lists them."""
    options = sorted(choices)
    if not options:
        return "There is none to choose from."
    # A shared folder, such as `models/`, would make any two names look alike.
    names = {option.rpartition("/")[2].lower(): option for option in options}
    for near in difflib.get_close_matches(str(given).rpartition("/")[2].lower(), names, 1, ALIKE):
        return f"Did you mean '{names[near]}'?"
    more = f", and {len(options) - LISTED} more" * (len(options) > LISTED)
    return f"Choose from: {', '.join(options[:LISTED])}{more}."
