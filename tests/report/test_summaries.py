import io
import math

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from layerwise.experiments.ensembles.tables.members import member_metrics
from layerwise.experiments.text.tables.classifiers import numbers_of
from layerwise.experiments.text.tables.survival import Survival
from layerwise.report import escaping
from layerwise.report.intervals import Estimate, mean, over_seeds, paired_points, percent
from layerwise.report.steps import Row
from layerwise.report.summary import labelled
from layerwise.report.tables import as_latex, as_markdown, widen

OUTCOMES = {"s": "skipped", "f": "flipped", "h": "held"}
ROW = Row(model="BERT", dataset="IMDB", method="SMAAT")


def survival(**components):
    rows = [
        {
            "row_id": row,
            "label": row % 2,
            "component": name,
            "outcome": OUTCOMES[letter],
            "clean_correct": letter != "s",
            "claimed": letter == "f",
        }
        for name, letters in components.items()
        for row, letter in enumerate(letters)
    ]
    return Survival(
        {"pwws": pd.DataFrame(rows).assign(margin=3.0, saturated=False, truncated=False)}
    )


def test_two_wrong_six_flipped_and_two_held():
    metrics = survival(published="ssffffffhh", margin="ssffffffhh").metrics("published")
    values = [metrics[name].value for name in ("clean_acc", "aua_pwws", "success_rate_pwws")]
    assert values == pytest.approx([80, 20, 75])


def test_an_empty_denominator_is_undefined_and_not_zero():
    numbers = labelled(numbers_of([survival(published="ss", margin="ss")]), ROW)
    assert widen(numbers, {"Rate": ("success_rate_pwws", "audited")})["Rate"][0] == "undefined"
    assert "success_rate_pwws,audited,,,,0," in escaping.csv_text(numbers)


def test_the_audited_number_is_the_worst_case_for_each_example():
    held = survival(published="fhhh", margin="hfhh", transfer="hhfh")
    assert held.metrics("published")["aua_pwws"].value == 75
    assert held.metrics("audited")["aua_pwws"].value == 25


def test_a_black_box_that_beats_the_search_is_flagged_in_the_table():
    masked = survival(published="h" * 20, margin="h" * 20, transfer="f" * 12 + "h" * 8)
    table = widen(labelled(numbers_of([masked]), ROW), {})
    assert table["Flags"][0] == "black box beats white box"


def test_published_values_stand_only_beside_the_papers_own_model_and_protocol():
    numbers = numbers_of([survival(published="fh", margin="fh")])
    assert labelled(numbers, ROW)["published"].isna().all()
    row = ROW.model_copy(update={"from_paper": {"aua_pwws": 63.6}})
    own = labelled(numbers, row).dropna(subset="published")
    assert own[["metric", "protocol", "published"]].to_numpy().tolist() == [
        ["aua_pwws", "published", 63.6]
    ]


def image_records(correct, fooled, zero_gradient=False):
    source, target, row = np.indices(fooled.shape).reshape(3, -1)
    columns = {"source": source, "target": target, "row_id": row, "fooled": fooled.ravel()}
    rows = pd.DataFrame(columns | {"clean_correct": correct[target, row]})
    return rows.assign(distance=0.1, zero_gradient=zero_gradient).sample(frac=1, random_state=0)


def test_the_transfer_rate_follows_the_slides_definition():
    generator = np.random.default_rng(0)
    correct, fooled = generator.random((3, 50)) < 0.8, generator.random((3, 3, 50)) < 0.5
    rates = [
        np.mean(
            [
                fooled[f, g, x]
                for x in range(50)
                if correct[f, x] and correct[g, x] and fooled[f, f, x]
            ]
        )
        for f in range(3)
        for g in range(3)
        if f != g
    ]
    robust = [np.mean([not fooled[f, f, x] for x in range(50) if correct[f, x]]) for f in range(3)]
    metrics = member_metrics(image_records(correct, fooled), "published", targeted=False)
    assert metrics["transfer_rate"].value == pytest.approx(100 * np.mean(rates))
    assert metrics["member_robust_acc"].value == pytest.approx(100 * np.mean(robust))


def test_a_member_without_gradients_is_flagged_and_judged_by_the_worst_case():
    fooled = np.broadcast_to(~np.eye(2, dtype=bool)[..., None], (2, 2, 30))
    metrics = member_metrics(image_records(np.ones((2, 30), bool), fooled, True), "audited", False)
    assert metrics["flag_zero_gradients"].value == metrics["flag_black_box_wins"].value == 1
    assert metrics["member_robust_acc"].value == 0
    assert math.isnan(metrics["transfer_rate"].value)


@pytest.mark.parametrize("hits", [0, 3, 20])
def test_intervals_agree_with_scipy(hits):
    interval = stats.binomtest(hits, 20).proportion_ci(method="wilson")
    assert percent(np.arange(20) < hits)[1:3] == pytest.approx(
        [100 * end for end in interval], abs=1e-9
    )
    samples = np.random.default_rng(hits).normal(size=8)
    assert mean(samples)[1:3] == pytest.approx(stats.ttest_1samp(samples, 0).confidence_interval())


def test_the_paired_interval_covers_the_truth():
    draws = np.random.default_rng(0).choice([1, -1, 0], (1000, 50), p=[0.08, 0.02, 0.9])
    estimates = [paired_points(row == 1, row == -1) for row in draws]
    assert np.mean([each.low <= 6 <= each.high for each in estimates]) >= 0.94


def test_seeds_that_disagree_widen_the_interval():
    combined = over_seeds([Estimate(value, value - 1, value + 1, 9000) for value in (40, 50, 60)])
    assert combined.value == 50
    assert combined.low < 40


def test_users_text_stays_text():
    name = "=cmd|' /C x'!A0 <b>&_%\\input{x}"
    table = pd.DataFrame({"Model": [name], "value": [-1.5]})
    assert pd.read_csv(io.StringIO(escaping.csv_text(table))).iloc[0].tolist() == [f"'{name}", -1.5]
    assert r"\textless{}b\textgreater{}\&\_\%\textbackslash{}input\{x\}" in as_latex(
        table.astype(str), "t", []
    )
    assert r"=cmd\|' /C x'!A0 \<b\>" in as_markdown(table.astype(str), "t", [])
