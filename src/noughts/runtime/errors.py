"""The one exception that users are meant to see."""

import difflib
from collections.abc import Iterable


class NoughtsError(Exception):
    """Bad input. The message names the cause and, where there is one, the cure."""


def suggest(given: object, choices: Iterable[str]) -> str:
    """A sentence that offers the valid choice nearest to a wrong one."""
    options = sorted(choices)
    if not options:
        return "There is none to choose from."
    nearest = difflib.get_close_matches(str(given), options, n=1, cutoff=0)[0]
    if difflib.SequenceMatcher(None, str(given), nearest).ratio() >= 0.6 or len(options) == 1:
        return f"Did you mean '{nearest}'?"
    if len(options) <= 8:
        return f"Choose from: {', '.join(options)}."
    return f"The nearest choice is '{nearest}'."
