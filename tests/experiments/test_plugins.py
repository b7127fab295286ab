"""What a plug-in can ask for, and how its errors reach the user."""

import re
from pathlib import Path

import pytest
import torch
import yaml
from conftest import ROOT

from layerwise.errors import UserError
from layerwise.experiments.ensembles.files import read_weights
from layerwise.experiments.ensembles.plan import EnsembleRuns
from layerwise.experiments.text.plan import ClassifierRuns
from layerwise.jobs.records import notes_of
from layerwise.runtime.plugins import load_entry, users_line


def example(name):
    return re.search(rf"(?s)\n# {name}\n(.*?)```", (ROOT / "docs/extending.md").read_text())[1]


def trained_ensemble(lab, settings, method):
    plan = lab.plan(**settings)
    return read_weights(lab.run(plan, EnsembleRuns(plan, "narrow").trained(method, 1)))


def test_the_documented_objective_changes_training_by_its_option_alone(lab):
    Path("disagreement.py").write_text(example("disagreement.py"))
    settings = yaml.safe_load(example("objective.yaml"))
    plain, changed = (trained_ensemble(lab, settings, name) for name in ("Orig", "Disagreement"))
    assert max((plain[name] - changed[name]).abs().max() for name in plain) > 1e-3
    settings["ensembles"]["methods"]["Disagreement"]["objective"]["options"]["weight"] = 0
    torch.testing.assert_close(trained_ensemble(lab, settings, "Disagreement"), plain)


def test_an_objective_must_be_a_subclass(lab):
    Path("bare_loss.py").write_text("def loss(images, labels): ...")
    methods = {"Mine": {"objective": {"use": "plugin", "function": "bare_loss.py:loss"}}}
    with pytest.raises(UserError, match="must name a subclass"):
        trained_ensemble(lab, {"ensembles": {"methods": methods}}, "Mine")


def test_a_defence_gets_a_lexicon_if_it_asks(lab):
    Path("synonyms.py").write_text(
        "def train(settings, task):\n    task.notes['good'] = task.lexicon(2).of('good')"
    )

    def notes(**settings):
        mine = {"use": "plugin", "function": "synonyms.py:train", **settings}
        plan = lab.plan(text={"defences": {"Mine": mine}})
        return notes_of(lab.run(plan, ClassifierRuns(plan, "tiny", 0).method("Mine")))

    assert len(notes(uses=["lexicon"])["good"]) == 2
    with pytest.raises(UserError, match=r"uses: \[lexicon\]") as caught:
        notes()
    assert users_line(caught.value) == "synonyms.py, line 2"


def test_an_error_is_traced_to_the_users_innermost_line(tmp_path, monkeypatch):
    files = {
        "outer_part.py": "from inner_parts import sums\ndef work():\n    sums.add()",
        "inner_parts/sums.py": "import installed_part\n\ndef add():\n    installed_part.fail()",
        ".venv/installed_part.py": "def fail():\n    1 / 0",
        "fails_on_import.py": "\nimport no_such_module",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path / ".venv")
    for entry, kind, line in (
        ("outer_part.py:work", ZeroDivisionError, "inner_parts/sums.py, line 4"),
        ("fails_on_import.py:work", ImportError, "fails_on_import.py, line 2"),
        ("installed_part:fail", ZeroDivisionError, None),
    ):
        with pytest.raises(kind) as caught:
            load_entry(entry)()
        assert users_line(caught.value) == line
