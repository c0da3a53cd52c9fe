from noughts.support.imports import follow

FILES = {
    "main.py": """
import json, shop.cart
from typing import TYPE_CHECKING
if TYPE_CHECKING:
    import only_for_types
def later():
    try:
        from lazy import thing
    except ImportError:
        import numpy.linalg
""",
    "shop/__init__.py": "from . import prices",
    "shop/cart.py": "from .deep.tax import rate",
    "shop/prices.py": "this is no Python",
    "shop/deep/tax.py": "from ..stock import level",
    "shop/stock.py": "",
    "lazy.py": "import main",
    "only_for_types.py": "",
    "shop/unused.py": "import torch",
}


def test_every_import_that_can_run_is_followed_and_no_other(tmp_path):
    for name, text in FILES.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    files, libraries = follow(["main"], [tmp_path])
    found = {file.relative_to(tmp_path).as_posix() for file in files}
    assert found == FILES.keys() - {"only_for_types.py", "shop/unused.py"}
    assert libraries == {"json", "typing", "numpy"}
