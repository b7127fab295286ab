"""Digests of the code that a job runs. Comments, docstrings and layout do not count."""

import ast
import hashlib
import json
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path

from layerwise.errors import UserError

SOURCES = Path(__file__).parents[2]

# These hold no computation, and the values that a job takes from them are in its name.
VALUES_ONLY = ("layerwise.settings",)


def code_digest(files: Iterable[Path]) -> str:
    """Covers `files` and all that they import from this library or from their own folders."""
    seen: set[Path] = set()
    waiting = list(files)
    while waiting:
        if (file := waiting.pop()) not in seen:
            seen.add(file)
            waiting += _parse(file)[1]
    return hashlib.sha256("".join(sorted(_parse(f)[0] for f in seen)).encode()).hexdigest()[:16]


def file_of(entry: str) -> Path:
    """The source file of `module:function` or `file.py:function`."""
    home = entry.rpartition(":")[0]
    file = Path(home) if home.endswith(".py") else SOURCES / f"{home.replace('.', '/')}.py"
    if not file.is_file():
        raise UserError(f"'{entry}' names no Python file. Write it as `path/file.py:function`.")
    return file


@cache
def _parse(file: Path) -> tuple[str, list[Path]]:
    source = file.read_text(encoding="utf-8-sig")
    if file.suffix == ".ipynb":
        cells = (cell for cell in json.loads(source)["cells"] if cell["cell_type"] == "code")
        lines = (line for cell in cells for line in "".join(cell["source"]).splitlines())
        source = "\n".join(line for line in lines if not line.startswith(("%", "!")))
    try:
        tree = ast.parse(source, file)
    except SyntaxError as error:
        raise UserError(f"{file}, line {error.lineno}: {error.msg}.") from None
    imported: list[Path] = []
    for node in _statements(tree):
        imported += (found for name in _imports(node) for found in _locate(name, file.parent))
        if isinstance(body := getattr(node, "body", None), list):
            body[:] = [each for each in body if not _is_docstring(each)]
    return hashlib.sha256(ast.dump(tree).encode()).hexdigest(), imported


def _statements(node: ast.AST) -> Iterator[ast.AST]:
    yield node
    for child in ast.iter_child_nodes(node):
        if not isinstance(child, ast.expr):
            yield from _statements(child)


def _is_docstring(node: ast.stmt) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


def _imports(node: ast.AST) -> list[str]:
    if isinstance(node, ast.Import):
        return [alias.name for alias in node.names]
    if isinstance(node, ast.ImportFrom) and node.module:
        return [node.module, *(f"{node.module}.{alias.name}" for alias in node.names)]
    return []


def _locate(module: str, beside: Path) -> list[Path]:
    ours = module.partition(".")[0] == "layerwise"
    if module.startswith(VALUES_ONLY) or (
        not ours and beside.is_relative_to(SOURCES / "layerwise")
    ):
        return []
    stem = (SOURCES if ours else beside) / module.replace(".", "/")
    return [file for file in (stem.with_suffix(".py"), stem / "__init__.py") if file.is_file()]
