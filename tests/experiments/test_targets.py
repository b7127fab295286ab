"""Every target at a tiny scale, from the mirror to the report, in one process."""

import math
import re
from statistics import fmean, geometric_mean

import pandas as pd
import pytest
import yaml
from conftest import ROOT

from layerwise.experiments.examples import read_examples
from layerwise.report.html import render_report
from layerwise.report.summary import TIDY, Summary

TARGETS = [*yaml.safe_load((ROOT / "tests/tiny.yaml").read_text())["targets"], "claims"]


@pytest.mark.parametrize("target", TARGETS)
def test_a_target_is_drawn_and_says_that_it_is_scaled_down(lab, target):
    plan = lab.plan()
    folder = lab.run(plan, plan.page(target).folder)
    numbers = pd.read_csv(folder / f"{target}.csv")
    summary = Summary.load(lab.summary(plan, target)).numbers
    assert len(numbers) == len(summary) > 0
    for column in numbers.columns.intersection(["value", "low", "high"]):
        assert list(numbers[column]) == pytest.approx(list(summary[column]), rel=1e-5, nan_ok=True)
    if "fig" in target:
        assert (folder / f"{target}.pdf").read_bytes().startswith(b"%PDF")
    elif target != "claims":
        assert list(numbers) == TIDY
        assert numbers["published"].isna().all()
        assert "A test. Data from a mirror." in (folder / f"{target}.md").read_text()
    if "low" in numbers:
        bounded = numbers.dropna(subset="low")
        assert bounded["value"].between(bounded["low"], bounded["high"]).all()


def measured(lab, target, *keys, **settings):
    """A target's spec, and a function that finds the one value with these keys."""
    plan = lab.plan(**settings)
    folder = lab.summary(plan, target)
    numbers = Summary.load(folder).numbers

    def value(*names):
        return numbers["value"][(numbers[list(keys)] == list(names)).all(axis=1)].item()

    return plan.runs[folder].spec.spec, value


def records(*runs):
    return list(read_examples(list(runs)).itertuples())


def share_without(examples, failed):
    """The percentage of examples none of whose records has failed."""
    lost = {each.row_id for each in examples if failed(each)}
    return pytest.approx(100 - 100 * len(lost) / len({each.row_id for each in examples}))


@pytest.mark.parametrize("target", ["smaat_table1", "smaat_table3"])
def test_accuracy_under_attack_follows_from_the_records(lab, target):
    spec, value = measured(lab, target, "method", "protocol", "metric")
    for row in spec.rows:
        for attack, (shards,) in row.attacks.items():
            texts = records(*shards)
            assert value(row.method, "audited", f"aua_{attack}") == share_without(
                texts, lambda each: each.outcome != "held"
            )
            assert value(row.method, "published", f"aua_{attack}") == share_without(
                [each for each in texts if each.component == "published"],
                lambda each: each.claimed or not each.clean_correct,
            )
        clean = (
            [each for each in records(*row.evaluations) if each.split == "test"]
            if row.evaluations
            else texts
        )
        assert value(row.method, "audited", "clean_acc") == pytest.approx(
            100 * fmean(each.clean_correct for each in clean)
        )


def test_an_ensembles_accuracy_follows_from_the_records(lab):
    spec, value = measured(lab, "lotos_table1", "model", "method", "protocol", "metric")
    for row in spec.rows:
        images = records(*row.attacks["Linf"])
        assert value(row.model, row.method, "audited", "clean_acc") == share_without(
            images, lambda each: not each.clean_correct
        )
        assert value(row.model, row.method, "audited", "robust_acc") == share_without(
            images, lambda each: each.fooled or not each.clean_correct
        )


def test_the_transfer_rate_follows_from_the_records(lab):
    # Without batch norm, the members give one answer to everything, and no attack fools them.
    learning = {"setups": {"narrow": {"batch_norm": True}}, "attacks": {"Linf": {"eps": 0.2}}}
    spec, value = measured(
        lab, "lotos_fig1", "method", "attack", "epoch", "metric", ensembles=learning
    )
    expected = {}
    for row in spec.rows:
        seen = {
            (each.source, each.target, each.row_id): each
            for each in records(*row.attacks["Linf"])
            if each.epoch == 4
        }
        by_source = [
            [
                each.fooled
                for (source, target, image), each in seen.items()
                if source == attacked != target
                and each.clean_correct
                and (own := seen[source, source, image]).clean_correct
                and own.fooled
            ]
            for attacked in (0, 1)
        ]
        rates = [100 * fmean(each) for each in by_source if each]
        expected[row.method] = fmean(rates or [math.nan])
    found = {method: value(method, "Linf", 4, "transfer_rate") for method in expected}
    assert found == pytest.approx(expected, nan_ok=True)
    assert not all(map(math.isnan, expected.values()))


def test_recall_follows_from_the_rankings(lab):
    spec, value = measured(lab, "smaat_table4", "method", "protocol", "metric")
    relevant = pd.read_parquet(spec.questions / "test.parquet").set_index("query_id")["relevant"]
    for row in spec.rows:
        found = [
            len({*each.places[:10]} & {*relevant[each.query_id]}) / len(relevant[each.query_id])
            for each in records(row.ranking)
        ]
        assert value(row.method, "audited", "recall_at_10") == pytest.approx(100 * fmean(found))


def test_the_benchmark_reports_the_point_that_validation_chose(lab):
    spec, value = measured(lab, "smaat_table5", "dataset", "method", "metric")

    def accuracy(run, split):
        return 100 * fmean(each.clean_correct for each in records(run) if each.split == split)

    for row in spec.rows:
        best = max(row.tasks["Pairs"][0].values(), key=lambda run: accuracy(run, "validation"))
        expected = accuracy(best, {"GLUE": "test", "AdvGLUE": "adversarial"}[row.dataset])
        assert value(row.dataset, row.method, "mean_acc") == pytest.approx(expected)


@pytest.mark.parametrize(
    ("target", "method", "baseline", "metric", "column"),
    [
        ("smaat_table2", "SMAAT", "Standard", "train_time_ratio", "train_min_per_epoch"),
        ("lotos_table4", "LOTOS", "Orig", "time_ratio", "epoch_seconds"),
    ],
)
def test_a_ratio_of_times_follows_from_the_timings(lab, target, method, baseline, metric, column):
    spec, value = measured(lab, target, "method", "metric")
    timings = pd.read_parquet(spec.rows[0].timings / "timings.parquet")
    times = timings.groupby("method")[column].agg(geometric_mean)
    assert value(method, metric) == pytest.approx(times[method] / times[baseline])


def test_the_off_manifold_share_follows_from_the_records(lab):
    spec, value = measured(lab, "smaat_fig4", "model", "layer", "protocol", "metric")
    for row in spec.rows:
        last = (examples := records(row.projection))[-1]
        alike = [each for each in examples if (each.layer, each.kind) == (last.layer, last.kind)]
        assert value(row.model, last.layer, last.kind, "off_manifold_share") == pytest.approx(
            100 * fmean(each.off_manifold for each in alike)
        )


def test_scaling_the_logits_gains_nothing_audited_and_is_flagged(lab):
    table = pd.read_parquet(lab.summary(lab.plan(), "smaat_table1") / "numbers.parquet")
    value = table.set_index(["method", "protocol", "metric"])["value"]
    assert value["Scaled", "published", "aua_mean"] > value["Standard", "published", "aua_mean"]
    assert value["Scaled", "audited", "aua_mean"] == value["Standard", "audited", "aua_mean"]
    assert [value[name, "audited", "flag_saturated"] for name in ("Standard", "Scaled")] == [0, 1]


def test_the_report_stands_alone_opens_with_findings_and_keeps_text_as_text(lab):
    plan = lab.plan(name="hostile", scale="<script>alert(1)</script> $x$")
    plain = lab.plan()
    for folder in plain.pages.values():
        lab.run(plain, folder)
    spec = plan.report().spec.model_copy(update={"sections": plain.report().spec.sections})
    page = render_report(spec)
    assert "<script>" not in page
    assert (
        page.index("Which claims hold")
        < page.index("Findings")
        < page.index("<img")
        < page.index("<ins>")
    )
    assert not re.findall(r'(?:src|href)="(?!data:|#)', page)
