"""Each verdict, on made-up results whose answer is known."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from layerwise.report.claims import assess
from layerwise.report.contrasts import trend
from layerwise.report.intervals import Estimate, percent
from layerwise.report.steps import Row
from layerwise.report.summary import labelled, tidy
from layerwise.settings.claims import Claim


def claim(**changes):
    basics = {"says": "", "target": "t", "metric": "m", "direction": "higher", "smallest": 5}
    kind = {} if "along" in changes else {"method": "New", "against": ["Old"]}
    return Claim(**basics | kind | changes)


def results(shares, examples=2000, seeds=3, dataset="D", protocol="audited", smoke=()):
    """Each method gets its first examples right, so that the methods pair closely."""
    tables = []
    for method, share in shares.items():
        held = pd.Series(np.arange(examples) < share * examples / 100)
        metrics = {"m": percent(held), "flag_smoke_run": Estimate(float(method in smoke))}
        numbers = tidy([metrics] * seeds, [{"m": held}] * seeds).assign(protocol=protocol)
        tables.append(labelled(numbers, Row(model="M", dataset=dataset, method=method)))
    return pd.concat(tables, ignore_index=True)


def verdict(numbers, protocol="audited", **changes):
    return assess(claim(**changes), numbers, protocol)[0]


@pytest.mark.parametrize(
    ("new", "examples", "changes", "expected"),
    [
        (60, 2000, {}, "holds"),
        (50, 2000, {}, "does not hold"),
        (52, 2000, {}, "does not hold"),
        (40, 2000, {}, "does not hold"),
        (50, 2000, {"reading": "no radius is given"}, "not reproduced under our reading"),
        (60, 2000, {"reading": "no radius is given"}, "holds"),
        (60, 10, {}, "inconclusive"),
        (40, 2000, {"direction": "lower"}, "holds"),
        (48, 2000, {"direction": "not lower"}, "holds"),
        (40, 2000, {"direction": "not lower"}, "does not hold"),
        (45, 100, {"direction": "not lower"}, "inconclusive"),
        (20, 2000, {"direction": "lower", "relative": True, "smallest": 50}, "holds"),
        (35, 2000, {"direction": "lower", "relative": True, "smallest": 50}, "does not hold"),
        (60, 2000, {"against": ["Absent"]}, "not run"),
        (60, 2000, {"against": ["Old", "Absent"]}, "inconclusive"),
    ],
)
def test_each_verdict(new, examples, changes, expected):
    assert verdict(results({"Old": 50, "New": new}, examples), **changes) == expected


def test_a_target_that_was_not_built_is_not_run():
    assert verdict(None) == "not run"


@pytest.mark.parametrize("new", [40, 60])
def test_a_claim_about_training_needs_three_seeds_either_way(new):
    numbers = results({"Old": 50, "New": new}, seeds=2)
    assert assess(claim(), numbers, "audited")[:2] == ("inconclusive", "2 of 3 seeds")
    assert verdict(numbers, about_training=False) != "inconclusive"


def test_a_smoke_run_supports_no_verdict():
    assert assess(claim(), results({"Old": 50, "New": 90}, smoke=["Old"]), "audited")[:2] == (
        "inconclusive",
        "smoke runs only",
    )


def test_each_protocol_gets_its_own_verdict():
    numbers = pd.concat(
        [results({"Old": 10, "New": 10}), results({"Old": 10, "New": 60}, protocol="published")],
        ignore_index=True,
    )
    assert [verdict(numbers, each) for each in ("audited", "published")] == [
        "does not hold",
        "holds",
    ]


def test_the_published_attack_alone_gives_no_audited_verdict():
    numbers = results({"Old": 10, "New": 60}, protocol="published")
    assert verdict(numbers, "audited") == "not run"


def test_clean_examples_do_not_stand_in_for_an_attack():
    assert verdict(results({"Old": 10, "New": 60}, protocol="clean"), "audited") == "not run"


def test_one_failing_data_set_decides_and_is_the_one_shown():
    numbers = pd.concat(
        [results({"Old": 50, "New": 70}), results({"Old": 50, "New": 45}, dataset="E")],
        ignore_index=True,
    )
    decided, reason, case = assess(claim(), numbers, "audited")
    assert (decided, reason, case.dataset) == ("does not hold", "fails in 1 of 2 cases", "E")
    assert case.effect.value == pytest.approx(-5)


def test_pairing_finds_what_separate_intervals_miss():
    numbers = results({"Old": 50, "New": 58}, examples=200)
    assert verdict(numbers) == "holds"
    assert verdict(numbers.assign(examples=None)) == "inconclusive"


@pytest.mark.parametrize(
    ("slope", "expected"), [(-3, "holds"), (0, "does not hold"), (3, "does not hold")]
)
def test_a_trend_along_layers(slope, expected):
    layers = np.arange(12)
    values = 50 + slope * layers + np.random.default_rng(0).normal(size=12)
    numbers = pd.DataFrame({"layer": layers, "value": values}).assign(
        model="M", dataset="D", method="S", metric="m", protocol="audited"
    )
    assert verdict(numbers, along="layer", direction="lower", about_training=False) == expected
    fit = stats.linregress(layers, values)
    reach = stats.t.ppf(0.975, 10) * fit.stderr
    assert trend(layers, values, False)[:3] == pytest.approx(
        11 * (fit.slope + np.array([0, -reach, reach]))
    )


def test_a_level_line_has_no_trend_and_no_doubt():
    assert trend([1, 2, 3], [40, 40, 40], False) == (0, 0, 0, 3)


@pytest.mark.parametrize(("seeds", "expected"), [(3, "holds"), (2, "inconclusive")])
def test_a_trend_along_a_sweep_counts_each_points_seeds(seeds, expected):
    numbers = results({"a": 30, "b": 40, "c": 51, "d": 60}, seeds=seeds)
    numbers["at"] = numbers["method"].map("abcd".index)
    assert verdict(numbers, along="at") == expected
