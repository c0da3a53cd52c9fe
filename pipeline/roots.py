"""Where each entry's code starts: its stage, and all that the stage loads by name for it."""

from typing import Any

from noughts.agents.names import BUILTIN, CHAMPIONS, Spec, champion_folder, is_code
from noughts.agents.store import AGENT_MODULES
from noughts.evaluate.method import module_name
from noughts.experiment import lookup
from noughts.experiment.check import Checked, variants
from noughts.experiment.entries import Entry
from noughts.experiment.tournament_entry import Tournament
from noughts.experiment.trials import GRID_PLOT_MODULE
from noughts.games.registry import GAMES, GameName
from noughts.guests.agent import SEARCHING
from noughts.learn.learner import Learner
from noughts.runtime.imports import SOURCE, follow
from noughts.search.evaluator import EVALUATORS
from noughts.search.playouts import tuned_module
from pipeline.fingerprints import source_files


def roots_of(entry: Entry[Any], checked: Checked) -> list[str]:
    """As `fingerprints` takes them."""
    game: GameName = entry.game or entry.about.defaults["game"]
    roots = [f"pipeline.{entry.about.stage}", type(entry.settings).__module__]
    roots += [module_name(game, "measures")] if entry.about.makes == "agent" else []
    dataset = checked.entry_at(getattr(entry.settings, "dataset", ""))
    grids = [getattr(one.settings, "grid", None) for one in (entry, dataset) if one]
    roots += [GRID_PLOT_MODULE] if any(grids) else []
    for settings in variants(entry):
        roots += settings.loads_by_name()
        if isinstance(settings, Learner) and entry.about.makes == "agent":
            config = checked.search_of(settings)
            roots += [type(config.evaluator).__module__] if config else []
    for key, mark in entry.settings.input_fields().items():
        path = getattr(entry.settings, key)
        if "file" in mark.kinds:
            roots += [f"./{path}"] if is_code(path) else []
        elif path.removeprefix("models/") in lookup.names(checked.project):
            roots += to_play(Spec.parse(path.removeprefix("models/")), game, checked)
    if isinstance(entry.settings, Tournament):
        roots.append(module_name(game, "tournament"))
        if entry.settings.openings == "balanced":
            roots += source_files(f"evaluate/sampled/balanced/{game}.txt")
        if entry.project.is_benchmarks:
            roots += ["noughts.runtime.processes", "noughts.experiment.setups"]
        for player in entry.settings.lineup(checked.project):
            roots += to_play(Spec.parse(player), game, checked)
    return with_game(roots, game)


def with_game(roots: list[str], game: GameName) -> list[str]:
    """Adds the game's rules, and its kernels and playouts where the code asks for those."""
    files, package = follow(root for root in roots if "/" not in root)[0], GAMES[game].package
    roots = [*roots, f"{package}.position"]
    if SOURCE / "noughts/games/state.py" in files:
        roots.append(f"{package}.state")
    if SOURCE / "noughts/search/playouts.py" in files:
        roots += filter(None, [tuned_module(game)])
    return sorted(set(roots))


def to_play(spec: Spec, game: GameName, checked: Checked) -> list[str]:
    if loader := lookup.loader_of(spec):
        files = [f"./{file}" for file in (spec.file, spec.adapter) if file]
        return [loader, *files, *[SEARCHING] * bool(spec.changes)]
    roots = [BUILTIN[spec.name].module] if spec.name in BUILTIN else []
    if spec.name in CHAMPIONS:
        roots += source_files(f"weights/{champion_folder(game, spec.name).name}/*")
    if config := checked.search_at(f"models/{spec.name}"):
        evaluators = config.evaluator, config.changed(spec.changes).evaluator
        return [*roots, AGENT_MODULES["search"], *(type(one).__module__ for one in evaluators)]
    entry = checked.entry_at(f"models/{spec.name}")
    if entry and entry.settings.stored_as:
        return [AGENT_MODULES[entry.settings.stored_as]]
    if roots or GAMES[game].solved:
        return roots or [AGENT_MODULES["table"]]
    if entry and "source" in entry.about.needs:
        # What is stored is a user's code, which may call ours.
        return [
            AGENT_MODULES["code"],
            f"./{entry.settings.source}",
            *entry.settings.loads_by_name(),
        ]
    # Nothing says how it plays.
    return [*AGENT_MODULES.values(), *EVALUATORS.modules.values()]
