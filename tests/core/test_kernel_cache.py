import shutil
import sys

from support import ROOT, run

CALLER = """
from noughts.core.kernels import kernel
from noughts.callee import number
@kernel
def call():
    return number()
"""
CALLEE = "from noughts.core.kernels import kernel\n@kernel\ndef number():\n    return {}\n"
REPORT = "from noughts.caller import call; print(call(), len(call.stats.cache_hits))"


def call_in_copy(folder, number, cache):
    """What the kernel returns, and whether it came from the cache."""
    shutil.copytree(ROOT / "src/noughts/core", folder / "noughts/core", dirs_exist_ok=True)
    for name, text in (("__init__", ""), ("caller", CALLER), ("callee", CALLEE.format(number))):
        (folder / f"noughts/{name}.py").write_text(text)
    return run(
        sys.executable, "-Bc", REPORT, cwd=folder, NOUGHTS_CACHE_DIR=str(cache)
    ).stdout.split()


def test_the_cache_follows_the_source_and_not_the_folder(tmp_path):
    cache = tmp_path / "cache"
    assert call_in_copy(tmp_path / "a", 7, cache) == ["7", "0"]
    assert call_in_copy(tmp_path / "b", 7, cache) == ["7", "1"]
    assert call_in_copy(tmp_path / "a", 8, cache) == ["8", "0"]


def test_kernels_run_with_nowhere_to_cache(tmp_path):
    (tmp_path / "file").touch()
    assert call_in_copy(tmp_path / "a", 7, tmp_path / "file/cache") == ["7", "0"]
