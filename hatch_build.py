"""Puts the checkout's pipeline into a wheel, for `noughts init` to copy."""

import sys
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class PackTheCheckout(BuildHookInterface):  # type: ignore[type-arg]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        # An editable install reads the checkout itself.
        if version != "editable":
            sys.path.insert(0, str(Path(self.root, "src")))
            from noughts.scaffold.sources import FOR_THE_LIBRARY, FOR_THE_USER, PACKAGE, PACKED

            place = PACKED.relative_to(PACKAGE.parent).as_posix()
            names = (*FOR_THE_USER, *FOR_THE_LIBRARY)
            build_data["force_include"] |= {name: f"{place}/{name}" for name in names}
