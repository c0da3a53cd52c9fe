import shutil
import sys
from pathlib import Path

import grimp
import pytest

from noughts.kernels.compiling import SHARED_FOLDERS
from support import ROOT, run

pytestmark = pytest.mark.slow

CALLER = """
from noughts.kernels.compiling import kernel
from noughts.games.callee import number
@kernel
def call():
    return number()
"""
CALLEE = "from noughts.kernels.compiling import kernel\n@kernel\ndef number():\n    return {}\n"
REPORT = "from noughts.learn.caller import call; print(call(), len(call.stats.cache_hits))"


def call_in_copy(folder, number, cache, caller=CALLER, callee=CALLEE, report=REPORT):
    """What the kernel returns, and whether it came from the cache."""
    for name in ("support", "kernels"):
        shutil.copytree(ROOT / "src/noughts" / name, folder / "noughts" / name, dirs_exist_ok=True)
    files = {"__init__": "", "learn/caller": caller, "games/callee": callee.format(number)}
    for name, text in files.items():
        (folder / f"noughts/{name}.py").parent.mkdir(exist_ok=True)
        (folder / f"noughts/{name}.py").write_text(text)
    return run(
        sys.executable, "-Bc", report, cwd=folder, NOUGHTS_CACHE_DIR=str(cache)
    ).stdout.split()


def test_the_cache_follows_the_source_and_not_the_folder(tmp_path):
    cache = tmp_path / "cache"
    assert call_in_copy(tmp_path / "a", 7, cache) == ["7", "0"]
    assert call_in_copy(tmp_path / "b", 7, cache) == ["7", "1"]
    assert call_in_copy(tmp_path / "a", 8, cache) == ["8", "0"]


def test_a_cached_kernel_runs_without_importing_what_the_compiler_needs(tmp_path):
    report = f"{REPORT}; import sys; print('numba.np.linalg' in sys.modules)"
    first, second = (call_in_copy(tmp_path, 7, tmp_path / "cache", report=report) for _ in "12")
    assert (first, second) == (["7", "0", "True"], ["7", "1", "False"])


@pytest.mark.parametrize("kept", [0, 0.5])
def test_a_damaged_cache_is_built_again(tmp_path, kept):
    call_in_copy(tmp_path, 7, cache := tmp_path / "cache")
    for file in filter(Path.is_file, cache.rglob("*")):
        data = file.read_bytes()
        file.write_bytes(data[: int(kept * len(data))].ljust(len(data), b"\0"))
    assert [call_in_copy(tmp_path, 7, cache) for _ in range(2)] == [["7", "0"], ["7", "1"]]


def test_kernels_run_with_nowhere_to_cache(tmp_path):
    (tmp_path / "file").touch()
    assert call_in_copy(tmp_path / "a", 7, tmp_path / "file/cache") == ["7", "0"]


GENERIC = """
from noughts.kernels.compiling import polymorphic
@polymorphic
def number(owner):
    return -1
def call(owners):
    return number(owners[0])
"""
STRUCTS = """
from typing import Annotated
class Plain:
    field: Annotated[int, "u1"]
class Own(Plain):
    def number(self):
        return {}
"""
BOTH = """
from noughts.games import callee
from noughts.learn import caller
from noughts.kernels.compiling import kernel
from noughts.kernels.structs import allocate
for struct in (callee.Plain, callee.Own):
    compiled = kernel(caller.call, struct)
    print(compiled(allocate(struct, 1)), len(compiled.stats.cache_hits))
"""


def test_a_kernel_follows_the_methods_of_classes_that_it_does_not_import(tmp_path):
    """The two structs have the same fields, as two games' states may."""
    printed = [
        call_in_copy(tmp_path, n, tmp_path / "cache", GENERIC, STRUCTS, BOTH) for n in (7, 7, 88)
    ]
    assert printed == [["-1", "0", "7", "0"], ["-1", "1", "7", "1"], ["-1", "0", "88", "0"]]


def test_a_users_kernel_follows_their_other_files(tmp_path):
    (tmp_path / "own.py").write_text(CALLER.replace("noughts.games.callee", "helper"))
    report = REPORT.replace("noughts.learn.caller", "own")
    for number in (7, 88):
        (tmp_path / "helper.py").write_text(CALLEE.format(number))
        assert call_in_copy(tmp_path, 0, tmp_path / "cache", report=report) == [str(number), "0"]


def test_kernels_import_kernels_only_from_the_folders_that_are_hashed():
    graph = grimp.build_graph("noughts", exclude_type_checking_imports=True, cache_dir=None)
    compiled = graph.find_modules_that_directly_import("noughts.kernels.compiling")
    assert len(compiled) > 10
    for module in compiled:
        imported = graph.find_modules_directly_imported_by(module) & compiled
        assert {name.split(".")[1] for name in imported} <= SHARED_FOLDERS | {module.split(".")[1]}
