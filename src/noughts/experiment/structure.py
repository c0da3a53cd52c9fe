"""Checks the outline of a params file: its keys, its maps and the names of their entries."""

import re

from noughts.agents.names import BUILTIN, CONTESTS
from noughts.experiment.project import Project
from noughts.experiment.sections import FIXED_RESULTS
from noughts.support.errors import NoughtsError, suggest

# A name is also a DVC stage, a folder and part of an MLflow key, each with limits of its own.
_NAME = re.compile(r"[A-Za-z][A-Za-z0-9_-]{0,63}")
_RESERVED = (*FIXED_RESULTS, *BUILTIN, *CONTESTS, "none", "self", "all", "report")


def check_structure(listing: Project) -> None:
    _check_keys(listing)
    _check_seed(listing.params.get("seed"))
    _check_maps(listing)
    _check_names(listing)


def _check_keys(listing: Project) -> None:
    known = ["seed", *listing.sections]
    if listing.is_benchmarks:
        known.append("champion")
    for key in listing.params:
        if key not in known:
            raise NoughtsError(f"{key}: unknown key. {suggest(key, known)}")


def _check_seed(seed: object) -> None:
    if type(seed) is not int or seed < 0:
        raise NoughtsError(f"seed: should be a whole number from 0 up, but is {seed!r}.")


def _check_maps(listing: Project) -> None:
    for section in listing.sections:
        # The benchmarks' file has only the maps that it uses.
        if listing.is_benchmarks and section not in listing.params:
            continue
        if not isinstance(listing.params.get(section), dict):
            raise NoughtsError(
                f"{section}: should be a map of named entries. For none, write `{section}: {{}}`."
            )


def _check_names(listing: Project) -> None:
    # The names are kept in lower case, since some file systems ignore case.
    owners = dict.fromkeys(_RESERVED, "Noughts itself")
    for section in listing.sections:
        for name in listing.params.get(section, {}):
            key = f"{section}.{name}"
            if not isinstance(name, str) or not _NAME.fullmatch(name):
                raise NoughtsError(
                    f"{key}: a name is a letter and then up to 63 letters, digits, `_` or `-`. "
                    f"Try '{_valid_name_like(str(name))}'."
                )
            if owner := owners.get(name.lower()):
                raise NoughtsError(f"{key}: that name is taken by {owner}. Try '{name}_2'.")
            owners[name.lower()] = key


def _valid_name_like(name: str) -> str:
    name = re.sub(r"[^A-Za-z0-9_-]", "_", name)
    if not name[:1].isalpha():
        name = f"entry_{name}"
    return name[:64]
