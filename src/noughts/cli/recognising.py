"""Tells the games files and the submissions that our commands wrote from a user's own."""

import json
import re
from dataclasses import fields
from pathlib import Path

from noughts.games.record import GameRecord
from noughts.support.errors import NoughtsError
from noughts.support.overwriting import SignedFormat, require_replaceable
from noughts.support.text import for_a_terminal

_GAME_LINE = re.compile(r"(?:\w+ )*# (?P<tags>\{.*\})\n")
_REQUIRED_TAGS = {"game", "x", "o"}
_POSSIBLE_TAGS = {field.name for field in fields(GameRecord)}


def require_replaceable_games(path: Path, *, force: bool) -> None:
    """Refuses an `--out` for games that holds a league, or anything of the user's own."""
    if path.is_file() and not force and _is_a_league(path):
        raise NoughtsError(
            for_a_terminal(
                f"{path} is a league, and --out would replace all its games. "
                "Write --add in place of --out, or add --force to replace it."
            )
        )
    require_replaceable(path, is_our_games_file, force=force)


def _is_a_league(path: Path) -> bool:
    with path.open("rb") as lines:
        return any(b'"added": true' in line for line in lines)


def is_our_games_file(path: Path) -> bool:
    """Says whether every line is just as `GameRecord.line` writes one."""
    with path.open(encoding="utf-8", errors="replace") as file:
        return all(map(_is_our_game, file))


def _is_our_game(line: str) -> bool:
    found = _GAME_LINE.fullmatch(line)
    if found is None:
        return False
    try:
        tags = json.loads(found["tags"])
    except (ValueError, RecursionError):
        return False
    has_our_tags = _REQUIRED_TAGS <= tags.keys() <= _POSSIBLE_TAGS
    return has_our_tags and json.dumps(tags) == found["tags"]


def _is_an_unsigned_submission(source: str) -> bool:
    """Earlier releases signed none. Theirs start and end alike, and have no comment or indent."""
    code = re.sub(r'"[^"\n]*"', '""', source)
    return (
        source.startswith('#pragma GCC optimize("O3,inline,no-math-errno")\n')
        and 'const char16_t*packed=u""' in code
        and code.endswith("advance(s,move);}}\n")
        and not re.search(r"//|/\*|\n[ \t]", code)
    )


SUBMISSION = SignedFormat("// {}", _is_an_unsigned_submission)
