"""Copies of the repository in which tests run Snakemake as a user would."""

import json
import os
import re
import shutil
import subprocess
import sys
from collections import Counter
from contextlib import contextmanager
from pathlib import Path

import yaml
from conftest import ROOT

PARTS = ["config", "containers", "envs", "notebooks", "profiles", "scripts", "src", "workflow"]
SNAKEMAKE = [sys.executable, "-m", "snakemake"]
QUICK = {
    "smaat_fig4": {"classifiers": ["tiny"], "attack": "pwws"},
    "smaat_table1": {
        "classifiers": ["tiny"],
        "methods": ["Standard", "SMAAT"],
        "attacks": ["pwws"],
    },
    "lotos_fig3": {"setup": "narrow", "methods": ["Orig", "LOTOS"], "attacks": ["Linf"]},
}
ONE_ENSEMBLE = {"lotos_fig3": QUICK["lotos_fig3"] | {"methods": ["LOTOS"]}}
LAYERWISE = [sys.executable, "-c", "from layerwise.cli import main; main()"]


class Clone:
    def __init__(self, folder, world, targets=QUICK, code=True):
        self.folder, self.environment = folder, dict(os.environ)
        # The same jobs on a machine with a GPU as on one without.
        self.environment["CUDA_VISIBLE_DEVICES"] = ""
        folder.mkdir(parents=True, exist_ok=True)
        for part in PARTS if code else []:
            shutil.copytree(ROOT / part, folder / part, ignore=shutil.ignore_patterns("*.sif"))
        if code:
            shutil.copy(ROOT / "Snakefile", folder)
            self.environment["PYTHONPATH"] = str(folder / "src")
        shutil.copytree(world / "mirror", folder / "mirror")
        study = yaml.safe_load((world / "tiny.yaml").read_text())
        study |= {"data_mirror": "mirror", "targets": targets, "extends": None}
        (folder / "quick.yaml").write_text(yaml.safe_dump(study, sort_keys=False))
        self.results = folder / "results/quick"

    def stand_in(self, name, script):
        """Puts a made-up program first on the PATH."""
        program = self.folder / "bin" / name
        program.parent.mkdir(exist_ok=True)
        program.write_text(f"#!/usr/bin/env bash\n{script}\n")
        program.chmod(0o755)
        self.environment["PATH"] = f"{program.parent}:{self.environment['PATH']}"

    def use_stand_in_device(self):
        del self.environment["CUDA_VISIBLE_DEVICES"]
        self.environment["PATH"] = f"{ROOT}/tests/strict_device/bin:{self.environment['PATH']}"

    def records(self, rule="*"):
        files = self.results.glob(f"runs/{rule}/*/record.json")
        return [json.loads(file.read_bytes()) for file in files]

    def layerwise(self, *arguments, **options):
        return self.run(*arguments, command=LAYERWISE, **options)

    def run(self, *arguments, config=(), command=SNAKEMAKE, succeeds=True):
        command = [*command, *map(str, arguments), "--config", "study=quick.yaml", *config]
        finished = subprocess.run(
            command,
            cwd=self.folder,
            env=self.environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=600,
        )
        assert (finished.returncode == 0) == succeeds, finished.stdout[-6000:]
        return finished.stdout

    def pending(self, *arguments, **options):
        """The dry run's jobs, by rule."""
        output = self.run("--dry-run", *arguments, **options)
        return Counter(re.findall(r"^(?:local)?rule (?!all:)(\w+):", output, re.MULTILINE))

    @contextmanager
    def edited(self, name, change):
        file: Path = self.folder / name
        original, times = file.read_bytes(), file.stat()
        changed = change(original)
        assert changed != original
        file.write_bytes(changed)
        try:
            yield
        finally:
            file.write_bytes(original)
            os.utime(file, ns=(times.st_atime_ns, times.st_mtime_ns))
