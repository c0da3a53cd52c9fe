"""Turns the search settings of earlier releases into today's, with no change to how they play.

Those releases had other names for two settings, had the guide `lockstep`, and accepted settings
that did nothing.
"""

import itertools
from collections.abc import Mapping, MutableMapping
from typing import Any

from noughts.search.choices import BUILT_IN, guides_that_take
from noughts.search.settings import Search, settings_in_use

NEW_NAMES = {"hints": "progressive_bias", "caution": "confidence_bound"}
# Every guide accepted these, whether or not it used them.
_ONCE_ACCEPTED_BY_ALL = (
    "playout",
    "progressive_bias",
    "threshold",
    "bias",
    "top_k",
    "endgame_boards",
)
_CHAMPIONS = ("champion", "champion_v1")

Map = MutableMapping[str, Any]


def upgrade_stored(stored: Mapping[str, Any]) -> dict[str, Any]:
    """Return the settings of a stored agent of any release, this one included, as today's."""
    # The first release searched without bursts, and so stored no setting for them.
    settings = {"guide": "none", "burst": 0, **stored}
    _replace_lockstep(settings)
    # A user's own evaluator may give any name to its settings.
    if settings["guide"] in BUILT_IN:
        _rename(settings)
        for key in _ONCE_ACCEPTED_BY_ALL:
            if settings["guide"] not in guides_that_take(key):
                settings.pop(key, None)
    return settings


def upgrade_entry(section: str, entry: Map, params: Mapping[str, Any]) -> None:
    """Rewrite the search settings of one entry of `params.yaml`, in place so that comments stay.

    `section` is the map that holds the entry, and `params` is the whole file, which says what the
    entry inherits. An entry that has no search settings, or has today's, is left as it is.
    """
    if section == "search":
        _upgrade_search(entry, _search_of(entry.get("net"), params))
    elif section == "selfplay":
        for key in ("search", "training_search"):
            # A grid holds a list of such maps.
            for settings in [entry.get(key), *_map_at(entry, "grid").get(key, [])]:
                if isinstance(settings, MutableMapping):
                    _upgrade_search(settings, {"guide": "value"})
    elif section == "tournaments":
        # The players may also be the word `all`.
        if isinstance(players := entry.get("players"), list):
            for index, player in enumerate(players):
                players[index] = upgrade_player(player, params)
        if entry.get("anchor"):
            entry["anchor"] = upgrade_player(entry["anchor"], params)


def upgrade_player(player: str, params: Mapping[str, Any]) -> str:
    """Return today's form of an agent's name with settings, such as `mcts:hints=0`."""
    name, _, rest = player.partition(":")
    start = _search_of(name, params)
    if not start or not rest:
        return player
    pairs = (setting.partition("=") for setting in rest.split(",") if setting)
    given = {key.strip(): value.strip() for key, _, value in pairs}
    settings = dict(given)
    _upgrade_search(settings, start)
    if settings == given:
        return player
    text = ",".join(f"{key}={value}" for key, value in settings.items())
    return f"{name}:{text}" if text else name


def _upgrade_search(settings: Map, start: Mapping[str, str]) -> None:
    """Rewrite settings in place. `start` has the guide and the method that they inherit."""
    maps = [settings, *(_map_at(settings, key) for key in ("grid", "plays", "tune"))]
    for each in maps:
        _rename(each)
    _replace_lockstep(settings)

    # A setting stays if it makes a difference at any point of the grid.
    chosen = {"guide": "none", "method": "mcts", **start, **settings}
    grid = _map_at(settings, "grid")
    guides = grid.get("guide", [chosen["guide"]])
    methods = grid.get("method", [chosen["method"]])
    if not all(guide in BUILT_IN for guide in guides):
        return  # Only a user's own evaluator knows what it takes.
    unused = set(Search.model_fields).union(*(model.model_fields for model in BUILT_IN.values()))
    for guide, method in itertools.product(guides, methods):
        unused -= settings_in_use(method, BUILT_IN[guide])
    for each in maps:
        for key in unused.intersection(each):
            del each[key]


def _search_of(agent: object, params: Mapping[str, Any], seen: tuple[str, ...] = ()) -> Map:
    """Return the guide and the method of an agent, by its name or path. It may have neither."""
    name = str(agent).removeprefix("models/")
    if name == "mcts":
        return {"guide": "none"}
    if name in _CHAMPIONS:
        return {"guide": "value"}
    if name in _map_at(params, "deep_rl"):
        return {"guide": "network"}
    if name in _map_at(params, "custom"):
        return {"guide": "batch"}
    if name in _map_at(params, "selfplay"):
        return {"guide": "value", **_guide_and_method(_map_at(params["selfplay"][name], "search"))}
    # `seen` ends a circle of entries, which `check` will report.
    if name in _map_at(params, "search") and name not in seen:
        entry = params["search"][name]
        start = _search_of(entry.get("net"), params, (*seen, name))
        found = {"guide": "none", **start, **_guide_and_method(entry)}
        return found | {"guide": "none"} if found["guide"] == "lockstep" else found
    return {}


def _guide_and_method(settings: Mapping[str, Any]) -> dict[str, Any]:
    return {key: settings[key] for key in ("guide", "method") if key in settings}


def _map_at(settings: Mapping[str, Any], key: str) -> Map:
    found = settings.get(key)
    return found if isinstance(found, MutableMapping) else {}


def _rename(settings: Map) -> None:
    """Rename keys in place. Where both names were given, it was the old one that counted."""
    for old, new in NEW_NAMES.items():
        if old in settings:
            settings[new] = settings.pop(old)


def _replace_lockstep(settings: Map) -> None:
    """Turn `lockstep` into what it did in batches: plain uniform playouts."""
    if settings.get("guide") == "lockstep":
        settings["guide"] = "none"
        settings["playout"] = "uniform"
