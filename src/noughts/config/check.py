"""Checks the whole of `params.yaml`, so that no mistake is found in the middle of training."""

import graphlib
from collections.abc import Collection, Iterator
from contextlib import contextmanager

from noughts.arena import agents
from noughts.arena.settings import ExactTournament, PlayedTournament, Tournament
from noughts.arena.spec import Spec
from noughts.config.params import Entry, read_entries
from noughts.config.sections import BENCHMARK_SECTIONS, FIXED_RESULTS
from noughts.core.errors import NoughtsError, suggest
from noughts.core.games import Game
from noughts.core.project import ITSELF, NOTHING, Project
from noughts.core.settings import Settings, validate
from noughts.formats.data.settings import FileDataset
from noughts.tictactoe import settings as tictactoe
from noughts.tictactoe.learners.estimator_class import try_out
from noughts.ultimate import settings as ultimate


def check(project: Project) -> None:
    entries = {entry.folder: entry for entry in read_entries(project)}
    needs: dict[str, list[str]] = {}
    for entry in entries.values():
        with _blaming(entry):
            for key, choices in _references(entry.settings, entries, project):
                named = getattr(entry.settings, key)
                if entry.section == "datasets" and not named.startswith("models/"):
                    _refuse_a_file(named, project)
                _require(key, named, choices)
                if named in entries:
                    needs.setdefault(entry.key, []).append(entries[named].key)
    for entry in entries.values():
        with _blaming(entry):
            for settings in entry.variants:
                _check_entry(settings, entries, project)
            if isinstance(entry.settings, FileDataset | tictactoe.OwnAgent):
                _check_source(entry.settings.source, entry, entries, project)
    try:
        graphlib.TopologicalSorter(needs).prepare()
    except graphlib.CycleError as error:
        circle = error.args[1][::-1]
        raise NoughtsError(f"{circle[0]}: it needs itself: {' -> '.join(circle)}.") from None


def check_benchmarks(project: Project) -> list[Entry]:
    entries = read_entries(project.benchmarks(), BENCHMARK_SECTIONS, other_keys=["champion"])
    legs = {entry.folder: entry for entry in entries if entry.section == "selfplay"}
    for entry in entries:
        with _blaming(entry):
            if isinstance(entry.settings, PlayedTournament):
                _check_players(entry.settings, project)
            elif isinstance(entry.settings, ultimate.SelfPlay):
                _require("start", entry.settings.start, [NOTHING, *legs])
                _check_entry(entry.settings, legs, project)
    return entries


def lineup(tournament: Tournament, project: Project) -> list[str]:
    assert isinstance(tournament, ExactTournament | PlayedTournament)
    return _agents(tournament.game, project) if tournament.players == "all" else tournament.players


@contextmanager
def _blaming(entry: Entry) -> Iterator[None]:
    try:
        yield
    except NoughtsError as error:
        raise NoughtsError(f"{entry.key}.{error}") from None


def _agents(game: Game, project: Project) -> list[str]:
    return [name for name in agents.names(project) if game in agents.describe(name, project).games]


def _references(
    settings: Settings, entries: dict[str, Entry], project: Project
) -> Iterator[tuple[str, list[str]]]:
    """Each key of an entry that names another result, and what it may name."""

    def players(game: Game) -> list[str]:
        return [f"models/{name}" for name in _agents(game, project)]

    def results(section: str) -> list[str]:
        return [folder for folder, entry in entries.items() if entry.section == section]

    match settings:
        case tictactoe.GamesDataset() | tictactoe.LabelledDataset():
            yield "source", players("tictactoe")
        case tictactoe.Tabular():
            yield "opponent", [ITSELF, *players("tictactoe")]
        case tictactoe.Supervised():
            yield "dataset", results("datasets")
        case ultimate.UltimateDataset():
            # The champion's weights are in the package, where no entry can depend on them.
            yield "source", [path for path in players(settings.game) if path != "models/champion"]
        case ultimate.ClassicNetwork():
            files = [at for at, entry in entries.items() if isinstance(entry.settings, FileDataset)]
            yield "dataset", results("ultimate_datasets") + files
        case ultimate.SelfPlay():
            yield "start", [NOTHING, *results("selfplay")]
        case ultimate.SearchEntry():
            yield "net", [NOTHING, *results("ultimate_nets")]
            yield "book", [NOTHING, *results("books")]


def _check_entry(settings: Settings, entries: dict[str, Entry], project: Project) -> None:
    if isinstance(settings, tictactoe.Supervised):
        labelled = isinstance(entries[settings.dataset].settings, tictactoe.LabelledDataset)
        if settings.rows != "all" and labelled:
            raise NoughtsError(f"rows: {settings.dataset} has no games, so no winners. Use 'all'.")
    if getattr(settings, "device", None) == "cuda":
        from noughts.core.torch_setup import require_cuda

        require_cuda()
    match settings:
        case tictactoe.Estimator():
            try_out(settings)
        case ultimate.SearchEntry():
            _check_parts(settings, entries)
        case ultimate.SelfPlay() if settings.start in entries:
            earlier = entries[settings.start].settings.model_dump()["hidden"]
            if earlier != settings.hidden:
                raise NoughtsError(f"hidden: it must be {earlier}, as in {settings.start}.")
        case ExactTournament():
            _refuse_files_as_players(settings, project)
            _check_players(settings, project)
        case PlayedTournament():
            _refuse_files_as_players(settings, project)
            _check_players(settings, project)
            outside = any(Spec.parse(player).contest for player in lineup(settings, project))
            if outside or settings.move_time or settings.time_bank:
                raise NoughtsError(
                    f"{'players' if outside else 'move_time'}: games on a clock can't be repeated "
                    "exactly. Move this tournament to benchmarks/benchmarks.yaml."
                )


def _check_source(source: str, entry: Entry, entries: dict[str, Entry], project: Project) -> None:
    path = (project.root / source).resolve()
    folders = [*entries, *FIXED_RESULTS.values()]
    made_by = [at for at in folders if path.is_relative_to((project.root / at).resolve())]
    if entry.folder in made_by or (project.root / entry.folder).resolve().is_relative_to(path):
        raise NoughtsError(f"source: this entry's result replaces {entry.folder}. Use imports/.")
    # DVC brings back a file that it tracks, and a stage makes its own.
    if not (made_by or path.exists() or path.with_name(f"{path.name}.dvc").exists()):
        raise NoughtsError(f"source: {source} does not exist. Paths start at the project's folder.")


def _refuse_a_file(source: str, project: Project) -> None:
    if (project.root / source).exists():
        raise NoughtsError(f"source: '{source}' is no agent. To read it, add `kind: file`.")


def _refuse_files_as_players(settings: Tournament, project: Project) -> None:
    for player in lineup(settings, project):
        if Spec.parse(player).file:
            raise NoughtsError(f"players: DVC would not watch {player}. Add it under `custom`.")


def _check_parts(settings: ultimate.SearchEntry, entries: dict[str, Entry]) -> None:
    net = entries[settings.net].settings.model_dump() if settings.net in entries else {}
    if settings.needs_net() not in (None, net.get("kind")):
        raise NoughtsError(f"net: `guide: {settings.guide}` needs a {settings.needs_net()} net.")
    for key, made_by in (("net", net.get("dataset")), ("book", settings.book)):
        game = entries[made_by].settings.model_dump()["game"] if made_by in entries else None
        if game not in (None, settings.game):
            raise NoughtsError(f"{key}: it is for {game}, but this agent plays {settings.game}.")


def _check_players(settings: ExactTournament | PlayedTournament, project: Project) -> None:
    players = lineup(settings, project)
    for player in players:
        try:
            spec = Spec.parse(player)
            if spec.contest is None or isinstance(settings, ExactTournament):
                agents.require_game(spec, settings.game, project)
                wanted = validate(spec.changes, spec.name, ultimate.Search).needs_net()
                if wanted and not spec.file and wanted != _net_kind(spec.name, project):
                    raise NoughtsError(f"{player} needs a {wanted} net, which {spec.name} lacks.")
            else:
                spec.words()
        except NoughtsError as error:
            raise NoughtsError(f"players: {error}") from None
    if isinstance(settings, PlayedTournament):
        _require("anchor", settings.anchor, players)


def _net_kind(agent: str, project: Project) -> str | None:
    family = agents.names(project)[agent]
    if family != "search":
        return "value" if family == "selfplay" or agent == "champion" else None
    net = project.entry("search", agent, ultimate.SearchEntry).net.removeprefix("models/")
    return (
        None if net == "none" else project.entry("ultimate_nets", net, ultimate.ClassicNetwork).kind
    )


def _require(key: str, named: str, choices: Collection[str]) -> None:
    if named not in choices:
        raise NoughtsError(f"{key}: '{named}' is not a choice. {suggest(named, choices)}")
