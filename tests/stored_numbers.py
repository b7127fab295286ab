"""Statistics of what each step writes in the tiny study, and the versions that they belong to.

After raising a `version` or adding a job, store them anew: `python tests/stored_numbers.py`.
"""

import contextlib
import json
import sys
import tempfile
import zlib
from collections import defaultdict
from pathlib import Path

import numpy as np
import world
from conftest import Lab
from gpu_jobs import JOBS, STUDY, first
from outputs import outputs

from layerwise.settings.base import Pluggable

FILE = Path(__file__).with_suffix(".json")
COMMAND = "python tests/stored_numbers.py"
PREPARING = (
    *("prepare_texts", "join_classes", "sample_texts"),
    *("prepare_images", "prepare_prompts", "prepare_questions"),
)
STEPS = {rule: first(rule) for rule in PREPARING} | JOBS
STEPS |= {rule: first(rule, "reviews") for rule in ("prepare_texts", "sample_texts")}

TOLERANCE = 1e-3
"""Of a column's size. Other instruction sets move it by a tenth of that at most."""
LOOSER = {
    **dict.fromkeys(("attack_surrogates", "train Adv", "train Deep SMAAT"), 0.01),
    **dict.fromkeys(("train_probe", "train_decoder", "train DVERGE+C=1"), 0.01),
    **dict.fromkeys(("train Swaps", "train TMD", "represent_prompts"), 0.03),
    **dict.fromkeys(("project_prompts", "project_images vit", "pwws on TMD"), 0.08),
}
"""Adam, a solver's stopping point and an ascent's signs all magnify rounding."""
UNSTABLE = {"pwws on TMD": {"final_text", "queries", "swaps"}}
"""The GAN's nearest vector changes with rounding, and with it the path of the search."""


def versions_of(plan, folder):
    """Of the run's step, defence, attack and objective, and those of all that it reads."""
    found = {}
    for run in plan.closure([folder]):
        found[run.rule] = run.spec.version
        for part in run.settings_of(Pluggable):
            found[type(part).__name__] = part.version
    return " ".join(f"{name}={version}" for name, version in sorted(found.items()))


def _as_numbers(values):
    if values.dtype.kind == "U":
        return np.array([zlib.crc32(each.encode()) / 2**32 for each in values])
    return np.nan_to_num(values.astype(float).ravel(), nan=-1, posinf=-2, neginf=-3)


def _columns(run):
    """Each Parquet column, and each other file's tensors joined.

    Weights count by their change, since brief training leaves them close to their start.
    """
    start = getattr(run.spec, "start", None) or getattr(run.spec, "retriever", None)
    before = outputs(start) if start and run.rule.startswith("train") else {}
    columns = defaultdict(list)
    for name, values in outputs(run.folder).items():
        file = name.partition(": ")[0]
        if file.startswith("shared-"):
            # A memo of answers, whose order follows the batches.
            continue
        if name in before and before[name].shape == values.shape and values.dtype.kind == "f":
            values = values - before[name]
        group = "layers" if "layer-" in file else name if file.endswith(".parquet") else file
        columns[group.replace("examples.parquet: ", "")].append(_as_numbers(values))
    return {name: np.concatenate(parts) for name, parts in columns.items()}


def statistics_of(run):
    """A count, a root mean square, and a fixed random projection.

    The projection moves by about the root mean square of any change, a change of order included.
    """
    found = {}
    for name, values in _columns(run).items():
        signs = np.random.RandomState(0).standard_normal(len(values))
        scale = max(len(values), 1) ** -0.5
        sizes = np.linalg.norm(values) * scale, values @ signs * scale
        found[name] = [len(values), *(float(f"{each:.6g}") for each in sizes)]
    return found


def moved(name, found, stored):
    """The columns that differ by more than rounding."""

    def agrees(ours, theirs):
        reach = LOOSER.get(name, TOLERANCE) * theirs[1]
        return ours[0] == theirs[0] and np.allclose(ours[1:], theirs[1:], rtol=0, atol=reach)

    return sorted(
        column
        for column in (found.keys() | stored.keys()) - UNSTABLE.get(name, set())
        if not (column in found and column in stored and agrees(found[column], stored[column]))
    )


def entry_of(lab, name):
    plan = lab.plan(**STUDY)
    folder = lab.run(plan, STEPS[name](plan))
    return {"versions": versions_of(plan, folder), "numbers": statistics_of(plan.runs[folder])}


def updated(stored, found):
    """An entry changes only together with its versions."""
    kept = {
        name: stored[name]
        for name, entry in found.items()
        if name in stored and stored[name]["versions"] == entry["versions"]
    }
    if unexplained := [
        f"{name}: {', '.join(columns)}"
        for name, entry in kept.items()
        if (columns := moved(name, found[name]["numbers"], entry["numbers"]))
    ]:
        sys.exit("\n".join(["Nothing stored. These moved, and no `version` did:", *unexplained]))
    return found | kept


def main():
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        (made_up := Path(folder, "world")).mkdir()
        world.build(made_up)
        found = {name: entry_of(Lab(made_up), name) for name in STEPS}
    entries = updated(json.loads(FILE.read_bytes()), found)
    lines = (
        f"{json.dumps(name)}: {json.dumps(entry, separators=(',', ':'))}"
        for name, entry in entries.items()
    )
    FILE.write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    main()
