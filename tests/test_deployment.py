"""Slurm, containers, conda environments, the wheel, and use as a module."""

import json
import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
import yaml
from clones import QUICK, SNAKEMAKE, Clone
from conftest import ROOT

from layerwise.plan.environments import pinned

ONE_ENSEMBLE = {"lotos_fig3": QUICK["lotos_fig3"] | {"methods": ["LOTOS"]}}
PRIVATE = ["unshare", "--mount", "--pid", "--fork", "--kill-child", "--mount-proc"]
ENVIRONMENTS = [file.stem for file in (ROOT / "envs").glob("*.yaml")]


def why_no_slurm():
    if missing := [
        name for name in ("slurmctld", "slurmd", "munged", "unshare") if not shutil.which(name)
    ]:
        return f"not installed: {', '.join(missing)}"
    probe = subprocess.run(
        [*PRIVATE, "mount", "-t", "tmpfs", "tmpfs", "/etc/slurm"], capture_output=True
    )
    return "a private Slurm needs root and mount namespaces" if probe.returncode else None


def test_a_study_runs_on_slurm(world, tmp_path):
    if reason := why_no_slurm():
        pytest.skip(reason)
    clone = Clone(tmp_path, world, {"lotos_fig3": QUICK["lotos_fig3"]})
    # The test cluster has no accounting database for the default `sacct` to ask.
    polling = ["--slurm-status-command=squeue", "--slurm-init-seconds-before-status-checks=3"]
    options = [
        "--profile",
        "profiles/slurm",
        *polling,
        "--seconds-between-status-checks=2",
        "--retries=0",
    ]
    output = clone.run(*options, command=[*PRIVATE, str(ROOT / "tests/cluster.sh"), *SNAKEMAKE])
    assert (clone.results / "report.html").exists()
    assert output.count("has been submitted with SLURM jobid") == 5
    gpus = {
        rule: sorted(
            str(json.loads(file.read_bytes())["gpu"])
            for file in clone.results.glob(f"runs/{rule}/*/record.json")
        )
        for rule in ("train_ensemble", "prepare_images")
    }
    assert gpus == {"train_ensemble": ["0", "1"], "prepare_images": ["None"]}


def test_each_job_runs_in_its_image_with_the_gpu_and_the_code_in_sight(world, tmp_path):
    clone = Clone(tmp_path, world, ONE_ENSEMBLE)
    clone.stand_in("python", f'exec "{sys.executable}" "$@"')
    clone.stand_in(
        "apptainer",
        """[ "$1" = --version ] && { echo "apptainer version 1.4.5"; exit; }
        echo "$APPTAINER_BIND $*" >> calls.txt
        while [[ $1 != *.sif ]]; do shift; done
        shift; exec "$@" """,
    )
    for name in ENVIRONMENTS:
        (tmp_path / f"containers/{name}.sif").touch()
    assert (
        clone.run("--profile", "profiles/apptainer", "--cores", "2").count("No GPU is in use") == 1
    )
    calls = (tmp_path / "calls.txt").read_text().splitlines()
    images = {
        re.search(r"--out \S*?(\w+)/[^/ ]+ ", call)[1]: re.search(r"(\w+)\.sif", call)[1]
        for call in calls
    }
    assert (images["train_ensemble"], images["render"]) == ("models", "report")
    assert all(" --nv " in call and str(tmp_path) in call.split()[0].split(",") for call in calls)
    assert (clone.results / "report.html").exists()


def test_the_build_script_builds_and_checks_an_image_from_each_environment(world, tmp_path):
    clone = Clone(tmp_path, world)
    clone.stand_in(
        "apptainer", 'echo "$1 ${*: -1}"; [ "$1" = test ] || cat "${3%.sif}.pinned.yaml"'
    )
    environment = clone.environment | {"PYTHON": sys.executable}
    output = subprocess.check_output([tmp_path / "containers/build.sh"], env=environment, text=True)
    for name in ENVIRONMENTS:
        assert f"build {name}.def\n{pinned(ROOT / 'envs', name)}test {name}.sif" in output


def test_shell_scripts_and_container_recipes_pass_shellcheck(tmp_path):
    if not shutil.which("shellcheck"):
        pytest.skip("shellcheck is not installed")
    for definition in (ROOT / "containers").glob("*.def"):
        sections = re.findall(
            r"^%(?:post|test|environment)\n([^%]*)", definition.read_text(), re.MULTILINE
        )
        assert len(sections) == 3
        (tmp_path / f"{definition.stem}.sh").write_text("#!/bin/sh\n" + "".join(sections))
    scripts = [
        *tmp_path.iterdir(),
        *ROOT.glob("containers/*.sh"),
        *ROOT.glob("tests/*.sh"),
        ROOT / ".ci/run",
    ]
    subprocess.run(["shellcheck", *scripts], check=True)


def test_every_package_of_the_environments_is_pinned_and_installed_with_the_library():
    declared = set(tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"])
    for name in ("models", "report"):
        packages = yaml.safe_load(pinned(ROOT / "envs", name))["dependencies"][-1]["pip"]
        packages = [package for package in packages if not package.startswith("--")]
        assert (
            {package.split("==")[0] for package in packages if "==" in package}
            == {package.split("==")[0] for package in packages}
            <= declared
        )


def test_the_wheel_runs_its_workflow_in_an_empty_folder(world, tmp_path):
    options = ["--quiet", "--no-deps", "--no-build-isolation", "--target", tmp_path / "site"]
    subprocess.run([sys.executable, "-m", "pip", "install", *options, ROOT], check=True)
    user = Clone(tmp_path / "my folder", world, ONE_ENSEMBLE, code=False)
    user.environment["PYTHONPATH"] = str(tmp_path / "site")
    output = user.run(
        "run", "--cores", "2", "--printshellcmds", command=[tmp_path / "site/bin/layerwise"]
    )
    assert (user.results / "report.html").exists()
    assert str(tmp_path / "site/layerwise/_workflow/src") in output
    assert str(ROOT / "src") not in output


def test_it_runs_as_a_module_of_another_workflow_in_another_directory(world, tmp_path):
    user = Clone(tmp_path / "work", world, ONE_ENSEMBLE, code=False)
    Path(tmp_path / "Snakefile").write_text(
        f'module layerwise:\n    snakefile: "{ROOT}/Snakefile"\n    config: config\n\n'
        "use rule * from layerwise as layerwise_*\n"
    )
    places = ["--snakefile", tmp_path / "Snakefile", "--directory", user.folder]
    user.run("layerwise_lotos_fig3", "--cores", "2", *places)
    assert (user.results / "figures/lotos_fig3.pdf").exists()


def test_a_retry_asks_for_more_memory_and_time(world, tmp_path):
    clone = Clone(tmp_path, world, ONE_ENSEMBLE)
    (tmp_path / "scripts/fetch_dataset.py").write_text("raise MemoryError")
    output = clone.run("--cores", "1", "--retries", "1", succeeds=False)
    asked = [
        [int(each) for each in dict.fromkeys(re.findall(rf"{name}=(\d+)", output))]
        for name in ("mem_mb", "runtime")
    ]
    assert all(second == 2 * first for first, second in asked)
