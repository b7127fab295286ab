"""The user's own files behind a run: data, models, and plug-ins with all that they read."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from layerwise.errors import UserError, require_known
from layerwise.jobs.content import digest_of, joint_checksum
from layerwise.jobs.digest import parse
from layerwise.locations import RESOURCES, RESULTS
from layerwise.runtime.files import files_under
from layerwise.settings.base import Plugin, values_within


class PluginFiles(NamedTuple):
    files: dict[str, Path]
    imports: list[str]
    """Of modules that are not the user's."""


def content_of(files: Mapping[str, Path]) -> str:
    """Python counts by what it computes, and any other file by its bytes."""
    try:
        code = {
            n: parse(str(f), f.read_bytes()).digest for n, f in files.items() if f.suffix == ".py"
        }
        others = joint_checksum({name: file for name, file in files.items() if name not in code})
    except FileNotFoundError as error:
        raise UserError(
            f"{error.filename} does not exist. Paths count from the working directory."
        ) from None
    return digest_of([sorted(code.items()), others])


def plugin_files(plugin: Plugin) -> PluginFiles:
    """Its file, the modules and whole packages that it imports from its folder, and the files and
    folders that its options name.
    """
    home, _, function = plugin.function.rpartition(":")
    if not (main := Path(home)).is_file():
        raise UserError(
            f"'{plugin.function}' names no Python file. Write it as `path/file.py:function`."
        )
    names = parse(home, main.read_bytes()).names
    if "*" not in names:
        require_known(f"function of {home}", function, names)
    root, files, imports, waiting = main.resolve().parent, {"": main}, [], [main]
    while waiting:
        file = waiting.pop()
        # A relative import stays inside a package, which is taken whole.
        for module in (
            each for each in parse(str(file), file.read_bytes()).imports if each[0] != "."
        ):
            own = _module_files(root, module)
            imports += [] if own else [module]
            waiting += [
                each for name, each in own.items() if name not in files and each.suffix == ".py"
            ]
            files |= own
    for text in (each for each in values_within(plugin.options) if isinstance(each, str)):
        files |= {f"option {text}/{name}": file for name, file in _named_by(text)}
    return PluginFiles(files, imports)


def _module_files(root: Path, module: str) -> dict[str, Path]:
    top, stem = root / module.partition(".")[0], root / module.replace(".", "/")
    if top.name == "layerwise":
        return {}
    if (top / "__init__.py").is_file():
        found = files_under(top)
    elif stem.with_suffix(".py").is_file():
        # Outside a package, a module's relative imports can reach only its own folder's.
        found = (
            [stem.with_suffix(".py")]
            if stem.parent == root
            else [f for f in files_under(top) if f.suffix == ".py"]
        )
    else:
        found = files_under(stem) if (stem / "__init__.py").is_file() else []
    return {str(file.relative_to(root)): file for file in found}


def _named_by(text: str) -> Iterator[tuple[str, Path]]:
    path = Path(text).expanduser() if text.startswith("~/") else Path(text)
    if path.is_file():
        yield "", path
    # A folder that the workflow writes into would never be the same twice.
    elif path.is_dir() and not any(
        home.resolve().is_relative_to(path.resolve()) for home in (RESULTS, RESOURCES)
    ):
        yield from ((str(file.relative_to(path)), file) for file in files_under(path))
