"""Sweeps give the numbers that the same methods give when each is written out."""

from pathlib import Path

import pandas as pd
import pytest
import yaml
from experiments.test_extending import EXAMPLES

from layerwise.errors import UserError
from layerwise.report.html import render_report
from layerwise.report.summary import TIDY, Summary

TEXT = {"use": "sweep", "classifier": "tiny", "attacks": ["pwws", "textfooler"]}
RADIUS = TEXT | {"method": "Head", "setting": "radius", "values": [0.5, 0]}
MAL = {
    "use": "sweep",
    "setup": "narrow",
    "method": "LOTOS",
    "setting": "lotos.mal",
    "values": [0.1, 0.8],
    "against": ["Orig"],
    "attacks": ["Linf", "authors'", "targeted"],
}
WHOLE = MAL | {"whole": True, "attacks": ["Linf", "authors'"]}
RETRIEVERS = {
    "use": "sweep",
    "retrievers": "smaat_table4",
    "method": "SMAAT",
    "setting": "steps",
    "values": [1, 2],
}


def drawn(lab, name, sweep, **settings):
    plan = lab.plan(targets={name: sweep}, **settings)
    folder = lab.run(plan, plan.page(name).folder)
    return plan, folder, pd.read_csv(folder / f"{name}.csv")


@pytest.mark.parametrize(
    ("name", "sweep", "at", "table", "metric"),
    [
        ("radius", RADIUS | {"against": ["Standard"]}, 0, "smaat_table1", "aua_textfooler"),
        ("mal", MAL, 0.8, "lotos_fig3", "member_robust_acc"),
        ("whole", WHOLE, 0.8, "lotos_table1", "robust_acc"),
        ("steps", RETRIEVERS, 2, "smaat_table4", "robust_recall_at_10_n3"),
    ],
)
def test_a_sweep_gives_a_table_and_a_plot_that_agree_with_the_methods_own(
    lab, name, sweep, at, table, metric
):
    plan, folder, numbers = drawn(lab, name, sweep)
    assert list(numbers) == [*TIDY, "attack", "setting", "at"]
    assert not numbers.duplicated(["method", "metric", "protocol"]).any()
    assert sorted(numbers["at"].dropna().unique()) == sorted(sweep["values"])
    assert [str(file.relative_to(plan.results)) for file in plan.files_of(name)] == [
        *(f"figures/{name}.{suffix}" for suffix in ("pdf", "png", "csv")),
        *(f"tables/{name}.{suffix}" for suffix in ("csv", "md", "tex")),
    ]
    own = Summary.load(lab.summary(plan, table)).numbers
    own = own.query("epoch == 4") if "epoch" in own else own
    own = own[(own["method"] == sweep["method"]) & (own["model"] == numbers["model"][0])]
    for protocol in ("audited", "published"):
        found, expected = (
            rows[(rows["metric"] == metric) & (rows["protocol"] == protocol)]
            .iloc[0][["value", "low", "high"]]
            .tolist()
            for rows in (numbers[numbers["at"] == at], own)
        )
        assert found == pytest.approx(expected, rel=1e-5, nan_ok=True)
        shown = "undefined" if pd.isna(expected[0]) else f"{expected[0]:.1f} ("
        assert shown in (folder / f"{name}.md").read_text()
    report = plan.report().spec
    sections = [each for each in report.sections if each.target == name]
    page = render_report(report.model_copy(update={"sections": sections}))
    assert page.index("<img") < page.index(f"{sweep['setting']}={at}</td>")


def test_a_plugins_option_is_swept_and_its_other_options_stay(lab):
    scaled = EXAMPLES["word_dropout.py"].replace("epochs=1", 'epochs=settings.options["kept"] // 7')
    Path("swept_dropout.py").write_text(scaled)
    text = yaml.safe_load(EXAMPLES["defence.yaml"].replace("word_dropout", "swept_dropout"))["text"]
    text["classifiers"] = {"tiny": {"defences": {"Word dropout": {"options": {"kept": 7}}}}}
    sweep = TEXT | {
        "method": "Word dropout",
        "setting": "options.share",
        "values": [0, 0.3],
        "attacks": ["pwws"],
    }
    plan, _, numbers = drawn(lab, "share", sweep, text=text)
    trained = (run.spec.defence for run in plan.needed(["share"]) if run.rule == "train_classifier")
    options = [each.options for each in trained if each.use == "plugin"]
    assert sorted(options, key=lambda each: each["share"]) == [
        {"share": 0, "kept": 7},
        {"share": 0.3, "kept": 7},
    ]
    assert list(numbers["method"].unique()) == [
        "Word dropout options.share=0",
        "Word dropout options.share=0.3",
    ]


def test_values_need_not_be_numbers(lab):
    sweep = RADIUS | {"setting": "layer", "values": [1, "last", None], "attacks": ["pwws"]}
    _, _, numbers = drawn(lab, "layer", sweep)
    value = numbers.query("metric == 'aua_pwws' & protocol == 'audited'").set_index("at")["value"]
    assert list(value.index) == ["1", "last", "default"]
    assert value["last"] == value["default"]


@pytest.mark.parametrize(
    ("sweep", "message"),
    [
        (RADIUS | {"setting": "raduis"}, "Did you mean 'radius'"),
        (RADIUS | {"setting": "raduis", "values": [None]}, "Did you mean 'radius'"),
        (RADIUS | {"setting": "radius.x"}, "which has no 'x'"),
        (RADIUS | {"values": [-1]}, "'Head radius=-1' is invalid"),
        (RADIUS | {"values": [1, 1.0]}, "listed twice"),
        (RADIUS | {"setup": "narrow"}, "Give one of"),
        (RADIUS | {"attacks": None}, "needs `attacks`"),
        (RADIUS | {"whole": True}, "`setup` only"),
        (MAL | {"setting": "lotos.mall"}, "Did you mean 'mal'"),
        (MAL | {"setting": "recipe.epoch", "values": [3]}, "Did you mean 'epochs'"),
        (MAL | {"attacks": ["Lnf"]}, "Did you mean 'Linf'"),
        (RETRIEVERS | {"method": "SMAT"}, "Did you mean 'SMAAT'"),
    ],
)
def test_a_mistake_in_a_sweep_is_named_when_planning(lab, sweep, message):
    with pytest.raises(UserError, match=message):
        lab.plan(targets={"mine": sweep}).page("mine")
