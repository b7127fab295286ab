"""Loading a function by its registered name, and finding the user's line in its errors."""

import sys
import traceback
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

from layerwise.errors import UserError, require_known

_PLUGIN_FOLDERS: set[Path] = set()


def load_entry(entry: str) -> Callable[..., Any]:
    """`entry` is `module:function` or `file.py:function`."""
    home, _, name = entry.rpartition(":")
    module = _load_plugin(Path(home).resolve()) if home.endswith(".py") else import_module(home)
    require_known(f"function of {home}", name, vars(module))
    function: Callable[..., Any] = getattr(module, name)
    return function


def _load_plugin(file: Path) -> ModuleType:
    """Plug-ins in different folders may give their files and helpers the same names."""
    others = _PLUGIN_FOLDERS - {file.parent}
    for name, module in list(sys.modules.items()) if others else []:
        if _is_the_users(Path(getattr(module, "__dict__", {}).get("__file__") or ""), name, others):
            del sys.modules[name]
    _PLUGIN_FOLDERS.add(file.parent)
    sys.path.insert(0, str(file.parent))
    module = import_module(file.stem)
    if getattr(module, "__file__", None) != str(file):
        raise UserError(f"{file.name} has the name of a module that is installed. Rename it.")
    return module


def users_line(error: BaseException) -> str | None:
    """`file.py, line 7`: the innermost place on the way to `error` in a plug-in or its helpers."""
    for frame, line in reversed(list(traceback.walk_tb(error.__traceback__))):
        file = Path(frame.f_code.co_filename)
        if _is_the_users(file, frame.f_globals.get("__name__", ""), _PLUGIN_FOLDERS):
            shown = file.relative_to(Path.cwd()) if file.is_relative_to(Path.cwd()) else file
            return f"{shown}, line {line}"
    return None


def _is_the_users(file: Path, module: str, folders: set[Path]) -> bool:
    """Imported from a plug-in's folder. Lying below it is not enough, as a `.venv` may."""
    package = module.partition(".")[0]
    return package not in ("", "layerwise") and any(
        file == folder / f"{package}.py" or file.is_relative_to(folder / package)
        for folder in folders
    )
