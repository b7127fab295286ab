"""The workflow's own code, as it was when a study was planned.

`released.json` holds the digest of each module of a versioned step, as committed. Code that matches
is named by its step's version alone; an edit, by its digest. `make released`
rewrites that file.
"""

import hashlib
import json
import os
import shutil
from collections.abc import Callable, Iterable
from contextlib import suppress
from fnmatch import fnmatch
from functools import cache, cached_property
from pathlib import Path

from layerwise.errors import UserError
from layerwise.jobs.content import digest_of
from layerwise.jobs.digest import parse
from layerwise.locations import STATE, workflow_root
from layerwise.runtime.files import atomically

RELEASED = "src/layerwise/jobs/released.json"
PLUMBING = (
    *("errors.py", "locations.py", "jobs/*", "settings/*", "cli/*", "checks/*"),
    *("runtime/console.py", "runtime/files.py", "runtime/pace.py"),
    *(
        "*/plan.py",
        "*_plan.py",
        "*/costs.py",
        "*/steps.py",
        "experiments/study.py",
        "experiments/fidelity.py",
        "experiments/kinds.py",
        "experiments/reference.py",
        "experiments/target_*",
    ),
)
"""Modules that compute no number. The values that a job takes from them are in its spec."""
UNVERSIONED = (
    "notebooks/*",
    "scripts/summarise*",
    "scripts/render.py",
    "scripts/report.py",
    "*/report/*",
    "*/tables/*",
)
"""Code that only summaries and pages run."""
_PARSED = STATE / "parsed.json"


class Code:
    """Files go by their paths from the workflow's root, such as `scripts/render.py`."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self._closures: dict[frozenset[str], dict[str, str]] = {}

    @cached_property
    def sources(self) -> dict[str, bytes]:
        """Read once, so that jobs run the very code that named them."""
        found: dict[str, bytes] = {}
        for part in ("src/layerwise", "scripts", "notebooks"):
            for folder, inner, names in os.walk(self.root / part):
                inner[:] = [name for name in inner if not name.startswith((".", "__"))]
                home = os.path.relpath(folder, self.root)
                found |= {f"{home}/{n}": Path(folder, n).read_bytes() for n in names if n[0] != "."}
        return found

    @cached_property
    def _parsed(self) -> dict[str, tuple[str, list[str]]]:
        """By the checksum of a source, its digest and imports. Parsing all takes a second."""
        try:
            return dict(json.loads(_PARSED.read_bytes()))
        except OSError, ValueError:
            return {}

    def _read(self, name: str) -> tuple[str, list[str]]:
        """A file's digest, and the files that it needs."""
        if name not in self.sources:
            raise UserError(f"{self.root / name} is missing.")
        source = self.sources[name]
        key = hashlib.sha256(source + self.sources["src/layerwise/jobs/digest.py"]).hexdigest()
        if not name.endswith((".py", ".ipynb")):
            return hashlib.sha256(source).hexdigest()[:16], []
        if key not in self._parsed:
            self._parsed[key] = parse(name, source)[:2]
        digest, imports = self._parsed[key]
        templates = [each for each in self._templates if Path(each).name.encode() in source]
        return digest, self.modules(imports) + templates

    @cached_property
    def _templates(self) -> list[str]:
        return [name for name in self.sources if name.endswith(".j2")]

    def modules(self, imports: Iterable[str]) -> list[str]:
        """The files of those that are ours and compute something."""
        stems = (f"src/{each.replace('.', '/')}" for each in imports)
        files = (file for stem in stems for file in (f"{stem}.py", f"{stem}/__init__.py"))
        return [file for file in files if file in self.sources and not _is_plumbing(file)]

    def closure(self, files: Iterable[str]) -> dict[str, str]:
        """The digests of `files` and of all that they import."""
        if (key := frozenset(files)) not in self._closures:
            known, digests, waiting = len(self._parsed), {}, list(key)
            while waiting:
                if (name := waiting.pop()) not in digests:
                    digests[name], needed = self._needs(name)
                    waiting += needed
            self._closures[key] = dict(sorted(digests.items()))
            if len(self._parsed) > known and STATE.parent.is_dir():
                with suppress(OSError), atomically(_PARSED, durable=False) as partial:
                    partial.write_text(json.dumps(self._parsed))
        return self._closures[key]

    @cached_property
    def _needs(self) -> Callable[[str], tuple[str, list[str]]]:
        return cache(self._read)

    @cached_property
    def _released(self) -> dict[str, str]:
        return dict(json.loads(self.sources[RELEASED]))

    def edits(self, files: Iterable[str]) -> dict[str, str]:
        """The part of the closure that is not as released."""
        digests = self.closure(files).items()
        return {name: digest for name, digest in digests if self._released.get(name) != digest}

    def release(self) -> str:
        """What `released.json` holds if the code is committed as it is."""
        names = sorted(name for name in self.sources if name.endswith(".py"))
        versioned = (n for n in names if not _is_plumbing(n) and not _matches(n, UNVERSIONED))
        return json.dumps({name: self._needs(name)[0] for name in versioned}, indent=1) + "\n"

    @cached_property
    def snapshot(self) -> Path:
        """A copy for jobs to run from, which later edits do not reach."""
        checksums = [
            (n, hashlib.sha256(each).hexdigest()) for n, each in sorted(self.sources.items())
        ]
        folder = (STATE / "code" / digest_of(checksums)[:16]).absolute()
        if not folder.exists():
            folder.parent.mkdir(parents=True, exist_ok=True)
            partial = folder.with_name(f".{os.getpid()}")
            for name, source in self.sources.items():
                (partial / name).parent.mkdir(parents=True, exist_ok=True)
                (partial / name).write_bytes(source)
            # Another study may have got there first.
            with suppress(OSError):
                partial.rename(folder)
            shutil.rmtree(partial, ignore_errors=True)
        return folder


def _matches(name: str, patterns: Iterable[str]) -> bool:
    return any(fnmatch(name, pattern) for pattern in patterns)


@cache
def _is_plumbing(name: str) -> bool:
    return name.startswith("src/") and _matches(name.removeprefix("src/layerwise/"), PLUMBING)


if __name__ == "__main__":
    code = Code(workflow_root())
    edited = json.loads(code.release()).items() - json.loads(code.sources[RELEASED]).items()
    (code.root / RELEASED).write_text(code.release(), encoding="utf-8")
    for name, _ in sorted(edited):
        print(f"Stored runs now count for {name}. If its numbers moved, raise the step's version.")
