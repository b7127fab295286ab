"""The names that a study may give its targets: each becomes some files and two rules."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from layerwise.errors import UserError, suggest
from layerwise.experiments.kinds import kinds


def require_usable_names(targets: Mapping[str, Any], root: Path) -> None:
    """A fault here stops every target: no rule could carry it, or a change would be lost."""
    own = {name: given for name, given in targets.items() if name not in kinds()}
    usable = [name for name, given in own.items() if isinstance(given, Mapping) and "use" in given]
    # Some file systems ignore letter case.
    taken = {name.casefold() for name in (*kinds(), *_rules(root))} if own else set()
    for name in own:
        if name not in usable:
            raise UserError(
                f"Unknown target '{name}' in `targets`. {suggest(name, [*kinds(), *usable])} "
                "A target with a name of your own needs a `use`."
            )
        if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_-]{0,63}", name):
            raise UserError(
                f"'{name}' cannot name a target. Start with a letter, and use up to 64 letters, "
                "digits, hyphens and underscores."
            )
        folded = name.casefold()
        if folded.startswith("fetch_") or {folded, f"fetch_{folded}"} & taken:
            raise UserError(f"'{name}' is taken by a rule or another target. Rename the target.")
        taken.add(folded)


def _rules(root: Path) -> list[str]:
    """Read from the workflow's text, as the commands plan without Snakemake."""
    files = [root / "Snakefile", *(root / "workflow" / "rules").glob("*.smk")]
    text = "\n".join(file.read_text(encoding="utf-8") for file in files)
    steps = [script.stem for script in (root / "scripts").glob("*.py")]
    return [*re.findall(r"^(?:rule|use rule \w+ as) (\w+)", text, re.MULTILINE), *steps]
