"""Converts a project that has its own copy of the library, as the first two releases made them."""

import re
import shutil
from collections.abc import Mapping
from pathlib import Path, PurePosixPath

from noughts.learn.choices import LEARNERS
from noughts.scaffold.old_params import migrate_params
from noughts.scaffold.repository import FIRST_COMMIT, Repository
from noughts.scaffold.sources import users_files, write_into
from noughts.search.choices import EVALUATORS
from noughts.support.choices import PARAMS

OLD_FOLDERS = ("src/noughts", "pipeline")
_LEFTOVERS = ("data/.sources", "data/.roots.json", ".noughts/built", ".noughts/python")
# The modules that a user's learner or evaluator may import, and that have moved.
_MOVED = {
    "noughts.runtime.kernels": "noughts.kernels.compiling",
    "noughts.runtime.rng": "noughts.kernels.rng",
    "noughts.runtime.structs": "noughts.kernels.structs",
    "noughts.runtime.vectors": "noughts.kernels.vectors",
    "noughts.runtime.parallel": "noughts.parallel.threads",
    "noughts.runtime": "noughts.support",
    "noughts.learn.tabular": "noughts.learn.tabular.learner",
    "noughts.learn.model_free": "noughts.learn.tabular.model_free",
    "noughts.learn.supervised": "noughts.learn.supervised.learner",
    "noughts.learn.deep_rl": "noughts.learn.deep_rl.learner",
}
# Those releases found a learner or an evaluator by such a line in its class.
_CHOICE = re.compile(
    r"(?ms)^class (\w+)\((?:(?!^class ).)*?^    (algorithm|guide): Literal\[(.*?)\]"
)


def added_files(repository: Repository, pristine: str) -> dict[str, bytes]:
    """What the user has put among the library's files, which the commit `pristine` wrote."""
    root = repository.folder
    if pristine:
        changes = "diff", "-z", "--name-only", "--no-renames", "--diff-filter=A", pristine, "HEAD"
        paths = repository.git(*changes, "--", *OLD_FOLDERS).split("\0")
        return {path: (root / path).read_bytes() for path in paths if path}
    # With no history, only a learner or an evaluator can be told to be the user's.
    files = {file.relative_to(root).as_posix(): file for file in root.glob("src/noughts/**/*.py")}
    contents = {path: file.read_bytes() for path, file in files.items()}
    return {path: code for path, code in contents.items() if _choices_in(code)}


def convert(repository: Repository, added: Mapping[str, bytes]) -> list[str]:
    """Finishes the job once the library's copy is gone, and says what it did."""
    root = repository.folder
    git = repository.git
    places = _new_places(root, added)
    modules = _MOVED | {_module_of(old): _module_of(new) for old, new in places.items()}
    import_paths = {}
    for old, new in places.items():
        code = _with_new_imports(added[old], modules) if old.endswith(".py") else added[old]
        write_into(root, {new: code})
        (root / old).unlink(missing_ok=True)
        for choice, class_name in _choices_in(code).items():
            import_paths[choice] = f"{_module_of(new)}:{class_name}"
    _remove_leftovers(root)
    done = [f"Moved {old} to {new}." for old, new in places.items()]
    done += migrate_params(root, import_paths, list(places.values()))

    changed = [PARAMS, *places.values()]
    first = git("log", "-1", "--format=%H", f"--grep=^{FIRST_COMMIT}$")
    if first and not git("diff", "--name-only", first, "--", "README.md"):
        write_into(root, {"README.md": users_files()["README.md"]})
        changed.append("README.md")
    git("rm", "-r", "--cached", "--quiet", "--ignore-unmatch", "--", *OLD_FOLDERS)
    git("add", "--force", "--", *changed)
    if git("diff", "--cached", "--name-only"):
        git("commit", "--quiet", "--message", "Carry this project's own work over the upgrade")
    return done


def _new_places(root: Path, added: Mapping[str, bytes]) -> dict[str, str]:
    places: dict[str, str] = {}
    for old in added:
        new = PurePosixPath("agents", PurePosixPath(old).name)
        while (root / new).exists() or str(new) in places.values():
            new = new.with_stem(f"{new.stem}_")
        places[old] = str(new)
    return places


def _module_of(path: str) -> str:
    return path.removeprefix("src/").removesuffix(".py").replace("/", ".")


def _with_new_imports(code: bytes, modules: Mapping[str, str]) -> bytes:
    longest_first = sorted(modules, key=len, reverse=True)
    pattern = rf"\b({'|'.join(map(re.escape, longest_first))})\b".encode()
    return re.sub(pattern, lambda found: modules[found[1].decode()].encode(), code)


def _choices_in(code: bytes) -> dict[tuple[str, str], str]:
    """The class for each key and name, such as `algorithm` and `linear`, that is not built in."""
    built_in = {*LEARNERS.names, *EVALUATORS.names, "lockstep"}
    return {
        (key, name): class_name
        for class_name, key, names in _CHOICE.findall(code.decode(errors="replace"))
        for name in re.findall(r"[\w-]+", names)
        if name not in built_in
    }


def _remove_leftovers(root: Path) -> None:
    """Any other file that git ignores is the user's, and stays where it is."""
    for path in (root / name for name in _LEFTOVERS):
        if path.is_dir():
            shutil.rmtree(path)
        path.unlink(missing_ok=True)
    for top in filter(Path.is_dir, (root / "src", root / "pipeline")):
        for cache in list(top.rglob("__pycache__")):
            shutil.rmtree(cache)
        # In reverse order each folder comes before its parent, which may then be empty in turn.
        inner_folders = sorted(filter(Path.is_dir, top.rglob("*")), reverse=True)
        for folder in [*inner_folders, top]:
            if not any(folder.iterdir()):
                folder.rmdir()
