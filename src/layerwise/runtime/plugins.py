"""Loading a function by its registered name, and finding the user's line in its errors."""

import sys
import traceback
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any

from layerwise.errors import require_known

_PLUGIN_FOLDERS: set[Path] = set()


def load_entry(entry: str) -> Callable[..., Any]:
    """`entry` is `module:function` or `file.py:function`."""
    home, _, name = entry.rpartition(":")
    if home.endswith(".py"):
        _PLUGIN_FOLDERS.add(folder := Path(home).resolve().parent)
        sys.path.insert(0, str(folder))
        home = Path(home).stem
    module = import_module(home)
    require_known(f"function of {home}", name, vars(module))
    function: Callable[..., Any] = getattr(module, name)
    return function


def users_line(error: BaseException) -> str | None:
    """`file.py, line 7`: the innermost place on the way to `error` in a plug-in or its helpers."""
    for frame, line in reversed(list(traceback.walk_tb(error.__traceback__))):
        file = Path(frame.f_code.co_filename)
        if _is_the_users(file, frame.f_globals.get("__name__", "")):
            shown = file.relative_to(Path.cwd()) if file.is_relative_to(Path.cwd()) else file
            return f"{shown}, line {line}"
    return None


def _is_the_users(file: Path, module: str) -> bool:
    """Imported from a plug-in's folder. Lying below it is not enough, as a `.venv` may."""
    package = module.partition(".")[0]
    return package not in ("", "layerwise") and any(
        file == folder / f"{package}.py" or file.is_relative_to(folder / package)
        for folder in _PLUGIN_FOLDERS
    )
