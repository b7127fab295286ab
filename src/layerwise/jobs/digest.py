"""What a source file computes, as a digest. Comments, layout and messages do not count."""

import ast
import hashlib
import json
from functools import cache
from typing import NamedTuple

from layerwise.errors import UserError

SPEAKING = {"print", "tell", "warn", "debug", "info", "warning", "error"}
"""Calls that do nothing but speak."""
LABELLED = {"progress", "require_known", "required"}
"""Calls whose texts are only shown."""


class Parsed(NamedTuple):
    digest: str
    imports: list[str]
    """Modules, and names that may be modules. A relative one keeps its dots."""
    names: list[str]
    """Those that the file may define."""


class _WithoutMessages(ast.NodeTransformer):
    def visit_Expr(self, node: ast.Expr) -> ast.AST | None:
        if isinstance(node.value, ast.Constant) or _called(node.value) in SPEAKING:
            return None
        return self.generic_visit(node)

    def visit_Raise(self, node: ast.Raise) -> ast.AST:
        return ast.Raise(node.exc.func) if isinstance(node.exc, ast.Call) else node

    def visit_Assert(self, node: ast.Assert) -> ast.AST:
        return ast.Assert(node.test)

    def visit_Call(self, node: ast.Call) -> ast.AST:
        if _called(node) in LABELLED:
            node.args = [each for each in node.args if not _is_text(each)]
        return self.generic_visit(node)


def _called(node: ast.expr) -> str | None:
    function = getattr(node, "func", None)
    return getattr(function, "id", None) or getattr(function, "attr", None)


def _is_text(node: ast.expr) -> bool:
    return isinstance(node, ast.JoinedStr) or isinstance(getattr(node, "value", None), str)


@cache
def parse(name: str, source: bytes) -> Parsed:
    """Of a module or a notebook."""
    try:
        tree = ast.parse(_code_cells(source) if name.endswith(".ipynb") else source, name)
    except SyntaxError as error:
        raise UserError(f"{name}, line {error.lineno}: {error.msg}.") from None
    except ValueError as error:
        raise UserError(f"{name} cannot be read: {error}.") from None
    imports, names = [], []
    for node in ast.walk(tree):
        match node:
            case ast.Import():
                imports += [alias.name for alias in node.names]
            case ast.ImportFrom():
                home = "." * node.level + (node.module or "")
                dot = "." * bool(node.module)
                imports += [home, *(f"{home}{dot}{alias.name}" for alias in node.names)]
                names += [alias.asname or alias.name for alias in node.names]
            case ast.FunctionDef() | ast.ClassDef():
                names.append(node.name)
            case ast.Name(ctx=ast.Store()):
                names.append(node.id)
    # Source text, since the tree's own spelling changes with each Python.
    text = ast.unparse(_WithoutMessages().visit(tree))
    return Parsed(hashlib.sha256(text.encode()).hexdigest()[:16], imports, names)


def _code_cells(notebook: bytes) -> str:
    cells = (cell for cell in json.loads(notebook)["cells"] if cell["cell_type"] == "code")
    lines = (line for cell in cells for line in "".join(cell["source"]).splitlines())
    return "\n".join(f"_ = {line!r}" if line.startswith(("%", "!")) else line for line in lines)
