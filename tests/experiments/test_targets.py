"""Every target at a tiny scale, from the mirror to the report, in one process."""

import re

import pandas as pd
import pytest
from layerwise.experiments.targets import SUMMARIES

from layerwise.report.html import render_report
from layerwise.report.summary import TIDY


@pytest.mark.parametrize("target", [*SUMMARIES, "claims"])
def test_a_target_is_drawn_and_says_that_it_is_scaled_down(lab, target):
    plan = lab.plan()
    folder = lab.run(plan, plan.page(target).folder)
    numbers = pd.read_csv(folder / f"{target}.csv")
    assert len(numbers) > 0
    if "fig" in target:
        assert (folder / f"{target}.pdf").read_bytes().startswith(b"%PDF")
    elif target != "claims":
        assert list(numbers) == TIDY
        assert numbers["published"].isna().all()
        assert "A test. Data from a mirror." in (folder / f"{target}.md").read_text()
    if "low" in numbers:
        bounded = numbers.dropna(subset="low")
        assert bounded["value"].between(bounded["low"], bounded["high"]).all()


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
    spec = plan.report().spec.model_copy(update={"pages": list(plain.pages.values())})
    page = render_report(spec)
    assert "<script>" not in page
    assert (
        page.index("Which claims hold")
        < page.index("Findings")
        < page.index("<img")
        < page.index("<ins>")
    )
    assert not re.findall(r'(?:src|href)="(?!data:|#)', page)
