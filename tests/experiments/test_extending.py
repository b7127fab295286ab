"""The examples of docs/extending.md, as they stand there."""

import re
import shutil
from pathlib import Path

import pandas as pd
import world as made_up
import yaml
from conftest import ROOT

from layerwise.jobs.records import notes_of
from layerwise.settings.base import merged

EXAMPLES = dict(
    re.findall(r"```\w+\n# (\S+)\n(.*?)```", (ROOT / "docs/extending.md").read_text(), re.DOTALL)
)


def numbers(lab, target, choices, *examples):
    settings = {"targets": {target: choices}}
    for name in examples:
        settings = merged(settings, yaml.safe_load(EXAMPLES[name]))
    plan = lab.plan(**settings)
    return plan, pd.read_parquet(lab.summary(plan, target) / "numbers.parquet")


def test_a_defence_and_an_attack_on_ones_own_texts(lab, world):
    for name in ("word_dropout.py", "typos.py"):
        Path(name).write_text(EXAMPLES[name])
    shutil.copytree(world / "classifier", "my_model")
    rows = (
        made_up.reviews(120, 12)
        .replace({0: "Negative", 1: "POSITIVE"})
        .set_axis(["review", "VERDICT"], axis=1)
    )
    rows[:80].to_csv("my_train.csv", sep=";", index=False)
    rows[80:].to_excel("my_test.xlsx", index=False)
    table = {
        "classifiers": ["tiny", "mine"],
        "methods": ["Standard", "Word dropout"],
        "attacks": ["typos"],
        "window_keeps": [],
    }
    _, found = numbers(lab, "smaat_table1", table, "defence.yaml", "attack.yaml", "texts.yaml")
    value = found.set_index(["dataset", "method", "protocol", "metric"])["value"].sort_index()[
        "Mine", "Word dropout", "audited"
    ]
    assert value["aua_typos"] < value["clean_acc"] > 80


def test_an_image_folder(lab):
    for split in ("train", "test"):
        for number, row in enumerate(made_up.pictures(30, 13).itertuples()):
            file = Path("photos", split, ["red", "green", "blue"][row.label], f"{number}.PNG")
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(row.img["bytes"])
    Path("photos/train/red/Thumbs.db").touch()
    plan, found = numbers(
        lab, "lotos_fig1", {"setup": "photos", "methods": ["Orig"]}, "images.yaml"
    )
    assert set(found["n"][found["metric"] == "member_acc"]) == {30}
    (fetched,) = (run.folder for run in plan.closure([plan.summaries["lotos_fig1"]]) if run.online)
    assert notes_of(fetched)["classes"] == ["blue", "green", "red"]
