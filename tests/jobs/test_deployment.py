"""Containers, conda environments, the wheel, and use as a module."""

import os
import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
import yaml
from clones import ONE_ENSEMBLE, Clone
from conftest import ROOT

from layerwise.jobs.environments import pinned

ENVIRONMENTS = [file.stem for file in (ROOT / "envs").glob("*.yaml")]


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
        script[1]: re.search(r"(\w+)\.sif", call)[1]
        for call in calls
        if (script := re.search(r"scripts/(\w+)\.py", call))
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
    assert str(tmp_path / "site/layerwise/_workflow/Snakefile") in output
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


def test_everything_asks_for_the_python_in_the_version_file():
    version = (ROOT / ".python-version").read_text().strip()
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    assert project["requires-python"] == f">={version}"
    for name in ENVIRONMENTS:
        assert f"python={version}" in yaml.safe_load(pinned(ROOT / "envs", name))["dependencies"]
        assert f"Python {version}" in (ROOT / f"containers/{name}.def").read_text()


def make(folder, *arguments):
    for name in ("Makefile", ".python-version", "pyproject.toml", "envs/versions.txt"):
        if not (folder / name).exists():
            (folder / name).parent.mkdir(exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
    # Not the flags of the `make` that runs the tests.
    environment = os.environ | {"MAKEFLAGS": "", "MAKELEVEL": ""}
    command = ["make", "--dry-run", "install", f"PYTHON={sys.executable}", *arguments]
    return subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)


def test_an_older_python_gets_one_line_with_the_remedy(tmp_path):
    (older := tmp_path / "python").write_text("#!/bin/sh\necho 3.9")
    older.chmod(0o755)
    (line,) = make(tmp_path, f"PYTHON={older}").stderr.splitlines()
    assert re.search("needs Python 3.15, and .* is 3.9. Get it with", line)


def test_another_pin_or_build_of_torch_rebuilds_the_environment(tmp_path):
    stamp = tmp_path / re.search(r"touch (\S+)", make(tmp_path).stdout)[1]
    stamp.parent.mkdir()
    stamp.touch()
    (tmp_path / "pyproject.toml").touch()
    assert "pip install" not in make(tmp_path).stdout
    assert "venv --clear" in make(tmp_path, "CUDA=12").stdout
    with (tmp_path / "envs/versions.txt").open("a") as pins:
        pins.write("six==1.16.0\n")
    assert "venv --clear" in make(tmp_path).stdout


@pytest.mark.parametrize(
    ("arguments", "config"),
    [([], ["compute={cuda: 12}"]), (["--default-resources", "cuda=12"], [])],
)
def test_a_study_or_a_profile_chooses_the_cuda_12_build(world, tmp_path, arguments, config):
    clone = Clone(tmp_path, world, ONE_ENSEMBLE)
    clone.pending(*arguments, config=config)
    (models,), (report,) = (
        tmp_path.glob(f".snakemake/envs/*-{name}.yaml") for name in ("models", "report")
    )
    assert re.search(r"torch==[\d.]+\+cu126", models.read_text())
    assert report.read_text() == pinned(ROOT / "envs", "report")
