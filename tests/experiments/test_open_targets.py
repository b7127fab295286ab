"""Targets with names of the user's own, and what a mistake in one of them stops."""

import json
import re
import runpy
import shutil
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pandas as pd
import pytest
import yaml
from clones import QUICK, Clone
from conftest import ROOT
from nbformat.v4 import new_code_cell, new_notebook, writes

from layerwise.errors import UserError
from layerwise.experiments.kinds import kinds
from layerwise.experiments.study import StudyPlan
from layerwise.report.html import render_report
from layerwise.settings.load import load_study

MINE = {"use": "smaat_table1", "methods": ["Standard", "Scaled"], "attacks": ["pwws"]}
CLAIM = {
    "says": "Scaling <helps>.",
    "target": "summary",
    "metric": "aua_pwws",
    "direction": "higher",
    "smallest": 50,
    "method": "Scaled",
    "against": ["Standard"],
    "about_training": False,
}


def blocks(page):
    return dict(re.findall(r"```\w+\n# (.+)\n((?s:.*?))```", (ROOT / page).read_text()))


def test_a_study_holds_two_tables_of_one_kind_and_claims_name_either(lab):
    others = dict.fromkeys(lab.plan().study.targets.keys() - {"smaat_table1"})
    # The page's own files include a summary.json.
    targets = others | {"summary": MINE, "verdicts": {"use": "claims", "scaling": CLAIM}}
    plan = lab.plan(name="two", targets=targets)
    assert list(plan.pages) == ["smaat_table1", "summary", "verdicts"]
    assert plan.files_of("summary") == [
        Path(f"results/two/tables/summary.{suffix}") for suffix in ("csv", "md", "tex")
    ]
    theirs, mine, verdicts = (
        pd.read_csv(lab.run(plan, folder) / f"{name}.csv") for name, folder in plan.pages.items()
    )
    shared = mine.merge(theirs, on=["method", "metric", "protocol"]).query("metric == 'aua_pwws'")
    assert list(shared["method"]) == ["Standard"] * 2 + ["Scaled"] * 2
    assert list(shared["value_x"]) == list(shared["value_y"])
    # The classifiers are required, and so inherited. The further limits are not.
    assert [any(each["metric"].str.contains("@keeps")) for each in (theirs, mine)] == [True, False]
    assert verdicts.iloc[0][["protocol", "verdict", "value"]].tolist() == [
        "audited",
        "does not hold",
        0,
    ]
    page = render_report(plan.report().spec)
    assert re.findall(r'<h2 id="\w+">([^:,<]+)', page)[:3] == [
        "Which claims hold",
        "SMAAT Table 1",
        "summary",
    ]
    assert 'Scaling &lt;helps&gt;.<br><span class="note"><a href="#summary">' in page


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (MINE | {"use": "smaat_tabel1"}, "Did you mean 'smaat_table1'"),
        (MINE | {"use": None}, "Unknown kind of target"),
        (MINE | {"atacks": []}, "Did you mean 'attacks'"),
        (MINE | {"methods": ["Scald"]}, "Did you mean 'Scaled'"),
        (MINE | {"attacks": ["gcg"], "window_keeps": [1]}, "does not have"),
        ({"use": "smaat_table6", "filter_table": "lotos_fig3"}, "a FilterTable is needed"),
        ({"use": "claims", "about": CLAIM | {"target": "claims"}}, "holds verdicts"),
    ],
)
def test_a_mistake_stops_only_what_needs_that_target(lab, given, message):
    about_it = {"use": "claims", "it": CLAIM | {"target": "mine"}}
    plan = lab.plan(targets={"mine": given, "about_it": about_it})
    assert set(plan.pages) == set(lab.plan().pages)
    assert plan.needed(["smaat_table1", "claims"])
    for targets in (["mine"], ["about_it"], []):
        with pytest.raises(UserError, match=rf"(?s)targets\.mine: .*{message}"):
            plan.needed(targets)


def test_a_missing_model_stops_no_other_target(lab):
    plan = lab.plan(text={"classifiers": {"pairs": {"checkpoint": {"path": "gone"}}}})
    assert lab.world / "classifier" in plan.outside_folders()
    assert plan.page("smaat_table1")


@pytest.mark.parametrize(
    ("targets", "message"),
    [
        ({"smaat_tabel1": {"methods": ["Head"]}}, "Did you mean 'smaat_table1'"),
        ({"mine": MINE, "mien": None}, "Did you mean 'mine'"),
        ({"mine": MINE, "Mine": MINE}, "is taken"),
        ({"lotos_fig3": MINE}, "a kind of its own"),
        *(
            ({name: MINE}, "cannot name")
            for name in ("../x", "a.b", "a b", "{x}", "1", "x\n", "x" * 65)
        ),
        *(
            ({name: MINE}, "is taken")
            for name in ("all", "fetch", "summarise", "train_classifier", "model", "fetch_claims")
        ),
    ],
)
def test_a_name_that_is_misspelt_or_unsafe_is_refused(lab, targets, message):
    with pytest.raises(UserError, match=message):
        lab.plan(targets=targets).report()


def test_a_misspelt_request_is_named(lab):
    with pytest.raises(UserError, match="Did you mean 'mine'"):
        lab.plan(targets={"mine": MINE}).needed(["mien"])


@pytest.mark.parametrize(("name", "text"), blocks("config/README.md").items())
def test_the_readmes_studies_can_be_planned(tmp_path, monkeypatch, name, text):
    monkeypatch.chdir(tmp_path)
    (file := Path(name.partition(":")[0])).write_text(text)
    plan = StudyPlan(load_study({"study": file}, ROOT / "config"), ROOT)
    named = {target for target, given in yaml.safe_load(text)["targets"].items() if given}
    assert named <= {section.target for section in plan.report().spec.sections}


def run_without(packages, code):
    hidden = f"""
import sys
class Hider:
    def find_spec(name, *_):
        if name in {packages}:
            raise ModuleNotFoundError(name, name=name)
sys.meta_path.insert(0, Hider)
"""
    return subprocess.check_output([sys.executable, "-c", f"{hidden}\n{code}"], text=True).split()


def test_planning_needs_no_numerical_library(world, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    code = f"""
from pathlib import Path
from layerwise.experiments.study import StudyPlan
from layerwise.settings.load import load_study
root = Path({str(ROOT)!r})
plan = StudyPlan(load_study({{"study": {str(world / "tiny.yaml")!r}}}, root / "config"), root)
print(len(plan.report().spec.sections))
"""
    assert run_without(["matplotlib", "numpy", "pandas", "scipy", "torch"], code) == ["22"]


def test_summaries_need_only_the_report_environment(lab):
    plan = lab.plan()
    specs = [plan.runs[lab.summary(plan, target)].spec for target in plan.pages]
    Path("specs.json").write_text(json.dumps([spec.model_dump(mode="json") for spec in specs]))
    code = """
import json
from layerwise.report.steps import Summarise
from layerwise.runtime.plugins import load_entry
for spec in map(Summarise.model_validate, json.load(open("specs.json"))):
    print(len(load_entry(spec.entry)(spec.spec).numbers) > 0)
"""
    absent = [
        "datasets",
        "httpx2",
        "huggingface_hub",
        "safetensors",
        "sklearn",
        "snakemake",
        "tabulate",
        "torch",
        "transformers",
    ]
    assert run_without(absent, code) == ["True"] * len(specs)


def test_each_notebook_belongs_to_a_kind():
    notebooks = {file.stem for file in (ROOT / "notebooks").glob("*.ipynb")}
    assert notebooks == {kind.notebook or name for name, kind in kinds().items()}


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"out = ', '"output = ', "must set `out`"),
        ("page.save_figure(figure)", "pass", "wrote no smaat_fig3.csv"),
    ],
)
def test_a_notebook_must_take_its_parameters_and_write_its_files(lab, tmp_path, old, new, message):
    shutil.copytree(ROOT / "scripts", tmp_path / "scripts")
    (notebook := tmp_path / "notebooks/smaat_fig3.ipynb").parent.mkdir()
    notebook.write_text((ROOT / "notebooks" / notebook.name).read_text().replace(old, new))
    plan = lab.plan()
    lab.summary(plan, "smaat_fig3")
    render = runpy.run_path(str(tmp_path / "scripts/render.py"))["main"]
    with pytest.raises(UserError, match=message):
        render(plan.page("smaat_fig3").spec, SimpleNamespace(out=tmp_path))


def test_snakemake_makes_the_documented_table_and_a_sweep_beside_a_broken_target(world, tmp_path):
    (module, source), (notebook, parameters), (_, cell), (_, study) = blocks(
        "docs/architecture.md"
    ).items()
    (table,) = yaml.safe_load(study)["targets"].values()
    own = {"use": "swapped_words", **table, "classifier": "tiny"}
    sweep = {"use": "sweep", "classifier": "tiny", "method": "SMAAT", "attacks": ["pwws"]}
    sweep |= {"setting": "radius", "values": [0.1]}
    targets = {"my-words": own, "radius": sweep, "broken": MINE | {"methods": ["?"]}}
    clone = Clone(tmp_path, world, QUICK | targets)
    (tmp_path / module).write_text(source)
    cells = [new_code_cell(parameters, metadata={"tags": ["parameters"]}), new_code_cell(cell)]
    metadata = json.loads((ROOT / "notebooks/claims.ipynb").read_text())["metadata"]
    (tmp_path / notebook.partition(",")[0]).write_text(
        writes(new_notebook(cells=cells, metadata=metadata))
    )
    clone.run("my-words", "radius", "--cores", "1")
    assert sorted(file.name for file in clone.results.glob("figures/*")) == [
        "radius.csv",
        "radius.pdf",
        "radius.png",
    ]
    assert "SMAAT radius=0.1" in (clone.results / "tables/radius.tex").read_text()
    numbers = pd.read_csv(clone.results / "tables/my-words.csv")
    assert list(numbers["method"]) == table["methods"]
    assert numbers["value"].between(1, 32).all()
    assert "Words swapped" in (clone.results / "tables/my-words.md").read_text()
    assert "targets.broken: Unknown defence" in clone.run("--dry-run", succeeds=False)
