"""Whatever happens to a study, its results equal a fresh run's and no finished run is lost."""

import hashlib
import json
import os
import random
import shutil
from pathlib import Path

import pandas as pd
import pytest
from clones import Clone
from outputs import assert_same
from quick_study import build

from layerwise.jobs.code import RELEASED, Code

HISTORIES = int(os.environ.get("LAYERWISE_TEST_HISTORIES", "1"))
TARGETS = {
    "smaat_table1": {"classifiers": ["tiny"], "methods": ["Mine"], "attacks": ["pwws"]},
    "lotos_fig3": {"setup": "narrow", "methods": ["Orig"], "attacks": ["Linf"]},
}
PLUGIN = """
from pathlib import Path
from helpers.bias import SHIFT

def train(settings, task):
    extra = float(Path(settings.options["file"]).read_text())
    task.model.logit_layer.bias.data[0] += SHIFT + extra + settings.options["more"]
"""
GRADIENT, CNNS = "src/layerwise/search/gradient.py", "src/layerwise/models/cnns.py"


def rewrite(file, content):
    """With an older date than before, as when a backup is put back."""
    before = file.stat().st_mtime_ns
    file.write_bytes(content if isinstance(content, bytes) else content.encode())
    os.utime(file, ns=(before - 10**9,) * 2)


def toggle(file, one, other):
    text = file.read_text()
    assert one in text or other in text
    rewrite(file, text.replace(other, one) if other in text else text.replace(one, other))


class History:
    """Each event returns the rules that it may rerun, or None for any."""

    def __init__(self, folder, world, seed):
        self.random, self.home, self.copies = random.Random(seed), folder, 0
        self.folder = Clone(folder / "work", world, TARGETS).folder
        (self.folder / "helpers").mkdir()
        files = {
            "mine.py": PLUGIN,
            "extra.txt": "0.25",
            "helpers/__init__.py": "",
            "helpers/bias.py": "from . import inner\nSHIFT = inner.BIAS",
            "helpers/inner.py": "BIAS = 1.0",
        }
        for name, text in files.items():
            (self.folder / name).write_text(text)
        (self.folder / "mirror/pictures").rename(folder / "pictures")
        (self.folder / "mirror/pictures").mkdir()
        (self.folder / "mirror/pictures/linked").symlink_to(folder / "pictures")
        self.plugin = {
            "use": "plugin",
            "function": "mine.py:train",
            "options": {"file": "extra.txt", "more": 0},
        }
        self.config = {
            "text": {
                "examples": 6,
                "defences": {"Mine": self.plugin},
                "attacks": {"pwws": {"family": "textattack"}},
            },
            "ensembles": {"examples": 10, "setups": {"narrow": {"epochs": 1, "snapshots": []}}},
        }
        self.finished = {}

    def change_an_option(self):
        self.plugin["options"]["more"] ^= 1

    def edit_a_helper_package(self):
        toggle(self.folder / "helpers/inner.py", "1.0", "2.0")

    def edit_a_file_named_in_options(self):
        toggle(self.folder / "extra.txt", "0.25", "0.75")

    def replace_linked_data(self):
        file = self.home / "pictures/train.parquet"
        rewrite(file, pd.read_parquet(file)[::-1].to_parquet(index=False))

    def edit_the_library(self):
        toggle(self.folder / GRADIENT, "return gradient.sign()", "return 0.1 * gradient.sign()")
        return {"attack_members", "train_ensemble", "train_classifier", "attack_texts"}

    def _release(self, name):
        file = self.folder / RELEASED
        digest = json.loads(Code(self.folder).release())[name]
        file.write_text(json.dumps(json.loads(file.read_text()) | {name: digest}))

    def upgrade(self):
        rewrite(file := self.folder / CNNS, f"{file.read_text()}\nUNUSED = 1\n")
        self._release(CNNS)
        return set()

    def upgrade_a_step(self):
        steps = self.folder / "src/layerwise/experiments/ensembles/steps.py"
        rewrite(steps, f"{steps.read_text()}\nTrainEnsemble.version += 1\n")
        script = self.folder / "scripts/train_ensemble.py"
        reseeded = (
            "\n_main = main\ndef main(spec: TrainEnsemble, job: Job) -> None:\n"
            "    _main(spec.model_copy(update={'seed': spec.seed + 1}), job)\n"
        )
        rewrite(script, script.read_text() + reseeded)
        self._release("scripts/train_ensemble.py")
        return {"train_ensemble", "attack_members"}

    def touch_everything(self):
        for file in sorted(self.folder.rglob("*")):
            os.utime(file, (moment := self.random.uniform(1e9, 2e9), moment), follow_symlinks=False)
        return set()

    def copy_the_folder(self):
        self.copies += 1
        options = {
            "symlinks": True,
            "copy_function": shutil.copy,
            "ignore": shutil.ignore_patterns(".snakemake"),
        }
        self.folder = Path(
            shutil.copytree(self.folder, self.home / f"copy {self.copies}", **options)
        )
        return set()

    def rename_the_study(self):
        self.config["name"] = f"study{self.random.randrange(1000)}"
        return set()

    def _forget(self, folder):
        del self.finished[folder.relative_to(self.folder)]

    def delete_intermediates(self):
        for folder in self.folder.glob("results/_runs/prepare_*/*"):
            shutil.rmtree(folder)
            self._forget(folder)
        return set()

    def damage_weights(self):
        folder = self.random.choice([each for name, each in self.results.items() if "seed" in name])
        weights = next(folder.glob("*.safetensors"))
        size = weights.stat().st_size
        rewrite(
            weights,
            weights.read_bytes()[: size // 2] + bytes(self.random.choice([0, size - size // 2])),
        )
        self._forget(folder)
        return {folder.parent.name, "prepare_texts", "prepare_images"}

    def kill_a_run(self):
        self.config["ensembles"]["seeds"] = [self.random.randrange(2, 1000)]
        assert build(self.folder, self.config, killed_after=self.random.randint(4, 9)) is None

    def runs(self):
        return {
            record.parent.relative_to(self.folder): {
                file.name: hashlib.sha256(file.read_bytes()).digest()
                for file in record.parent.rglob("*")
                if file.is_file()
            }
            for record in self.folder.glob("*/_runs/*/*/record.json")
        }

    def fresh_results(self, targets):
        self.copies += 1
        fresh = self.home / f"fresh {self.copies}"
        shutil.copytree(
            self.folder,
            fresh,
            symlinks=True,
            ignore=shutil.ignore_patterns("results", "resources", ".snakemake"),
        )
        return build(fresh, self.config | {"targets": dict.fromkeys(TARGETS.keys() - targets)})[1]


TEXTS, IMAGES = {"smaat_table1"}, {"lotos_fig3"}
CHANGES = {
    History.change_an_option: TEXTS,
    History.edit_a_helper_package: TEXTS,
    History.edit_a_file_named_in_options: TEXTS,
    History.replace_linked_data: IMAGES,
    History.edit_the_library: IMAGES,
    History.upgrade_a_step: IMAGES,
    History.kill_a_run: IMAGES,
}
"""The targets whose fresh results an event changes. Any other must leave them as they are."""
EVENTS = [
    *CHANGES,
    *(History.upgrade, History.touch_everything, History.copy_the_folder),
    *(History.rename_the_study, History.delete_intermediates, History.damage_weights),
]


@pytest.mark.parametrize("seed", range(HISTORIES))
def test_after_any_history_results_are_a_fresh_runs_and_none_is_lost(world, tmp_path, seed):
    history = History(tmp_path, world, seed)
    _, history.results = build(history.folder, history.config)
    # Each event once, and some twice, which goes back.
    events = [*EVENTS, *history.random.sample(EVENTS[:5], 2)]
    history.random.shuffle(events)
    expected = history.fresh_results(TARGETS.keys())
    for event in events:
        history.finished = history.runs()
        may_rerun = event(history)
        reran, history.results = build(history.folder, history.config)
        if may_rerun is not None:
            assert {rule for rule in reran if not rule.startswith("summarise")} <= may_rerun, event
        assert history.finished.items() <= history.runs().items(), event
        if targets := CHANGES.get(event):
            expected |= history.fresh_results(targets)
        for name, folder in history.results.items():
            assert_same(folder, expected[name])
