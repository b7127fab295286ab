"""A tiny study through Snakemake, and what reruns after each kind of edit."""

import io
import shutil
import sys

import pandas as pd
import pytest
from clones import QUICK, SNAKEMAKE, Clone

from layerwise.report.summary import FOR_PAIRING

PRESENT_TEXT = {"summarise": 1, "table": 1, "report_page": 1}
PRESENT_IMAGES = {"summarise": 1, "figure": 1, "report_page": 1}


@pytest.fixture(scope="module")
def clone(world, tmp_path_factory):
    """Finished."""
    clone = Clone(tmp_path_factory.mktemp("workflow") / "a clone", world)
    clone.run("fetch", "--cores", "2")
    clone.after_fetch = clone.pending()
    clone.run("--cores", "2", "--resources", "gpu=4")
    return clone


def test_it_writes_the_documented_files_and_a_second_run_does_nothing(clone):
    names = [
        "report.html",
        "figures/lotos_fig3.pdf",
        "figures/smaat_fig4.png",
        "tables/smaat_table1.tex",
    ]
    assert all((clone.results / name).stat().st_size > 500 for name in names)
    for kind in ("logs/*/*.log", "benchmarks/*/*.tsv"):
        assert len(list(clone.results.glob(kind))) == len(clone.records()) - 1
    assert "Nothing to be done" in clone.run("--cores", "2")


def test_after_fetch_no_job_downloads(clone):
    assert clone.after_fetch["train_classifier"] == 2
    assert not [rule for rule in clone.after_fetch if rule.startswith(("fetch", "check"))]


def test_records_hold_settings_versions_and_threads(clone):
    record = next(each for each in clone.records() if each["rule"] == "train_ensemble")
    assert (record["format_version"], record["threads"], record["settings"]["seed"]) == (1, 1, 1)
    assert {"python", "torch"} <= set(record["versions"])


@pytest.mark.parametrize("target", QUICK)
def test_another_run_in_another_order_gives_identical_numbers(clone, lab, target):
    nothing_more = {
        "lotos_fig3": {"final_attacks": []},
        "smaat_table1": {"window_keeps": []},
        "smaat_fig4": {"image_models": [], "decoders": []},
    }
    plan = lab.plan(targets={target: QUICK[target] | nothing_more.get(target, {})})
    ours = pd.read_parquet(lab.summary(plan, target) / "numbers.parquet")
    theirs = pd.read_parquet(clone.results / "runs/render" / target / "numbers.parquet")
    pd.testing.assert_frame_equal(
        *(each.drop(columns=FOR_PAIRING, errors="ignore") for each in (ours, theirs)),
        check_exact=True,
    )


def test_comments_docstrings_and_threads_rerun_nothing(clone):
    with (
        clone.edited(
            "src/layerwise/search/gradient.py",
            lambda text: text.replace(b"The one", b"A") + b"# new\n",
        ),
        clone.edited("scripts/train_ensemble.py", lambda text: b"# new\n" + text),
    ):
        assert not clone.pending("--cores", "4", config=["compute={threads: 2}"])


@pytest.mark.parametrize(
    ("module", "expected"),
    [
        (
            "train/ensembles/clipping.py",
            {"train_ensemble": 2, "attack_members": 2, **PRESENT_IMAGES},
        ),
        ("train/text/smaat.py", {"train_classifier": 1, "attack_texts": 1, **PRESENT_TEXT}),
        ("report/transfer_figure.py", {"figure": 1, "report_page": 1}),
        ("search/words/bertattack.py", {}),
    ],
)
def test_a_module_reruns_exactly_the_jobs_that_import_it(clone, module, expected):
    with clone.edited(f"src/layerwise/{module}", lambda text: text + b"NEW = 1\n"):
        assert clone.pending() == expected


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        (
            "text={defences: {SMAAT: {radius: 0.2}}}",
            {"train_classifier": 1, "attack_texts": 1, **PRESENT_TEXT},
        ),
        ("ensembles={seeds: [1, 2]}", {"train_ensemble": 2, "attack_members": 2, **PRESENT_IMAGES}),
        ("ensembles={attacks: {Linf: {steps: 4}}}", {"attack_members": 2, **PRESENT_IMAGES}),
        (
            "targets={smaat_table1: {methods: [Standard, Scaled, SMAAT]}}",
            {"train_classifier": 1, "attack_texts": 1, **PRESENT_TEXT},
        ),
    ],
)
def test_a_setting_reruns_exactly_the_jobs_that_depend_on_it(clone, change, expected):
    assert clone.pending(config=[change]) == expected


def test_an_edit_reruns_jobs_that_snakemake_has_no_metadata_of(clone, world, tmp_path):
    copy = Clone(tmp_path / "copy", world)
    for name in ("results", "resources"):
        shutil.copytree(clone.folder / name, copy.folder / name)
    assert not copy.pending()
    with copy.edited("src/layerwise/train/text/smaat.py", lambda text: text + b"NEW = 1\n"):
        assert copy.pending() == {"train_classifier": 1, "attack_texts": 1, **PRESENT_TEXT}


def test_a_new_data_set_runs_only_its_own_jobs(clone):
    text = (
        "text={datasets: {Few: {source: {hub: made-up/reviews}, labels: [negative, positive], "
        "train_size: 99, max_tokens: 32}}, classifiers: {few: {model: M, dataset: Few, "
        "pretrained: {path: mirror}}}}"
    )
    once = ["fetch_model", "prepare_texts", "sample_texts", "represent_texts", "measure_geometry"]
    expected = dict.fromkeys([*once, "calibrate_similarity"], 1) | {
        "train_classifier": 2,
        "attack_texts": 2,
        **PRESENT_TEXT,
    }
    assert (
        clone.pending(config=[text, "targets={smaat_table1: {classifiers: [tiny, few]}}"])
        == expected
    )


def test_a_data_file_reruns_exactly_the_jobs_that_read_it(clone):
    with clone.edited(
        "mirror/pictures/test.parquet",
        lambda data: pd.read_parquet(io.BytesIO(data))[1:].to_parquet(),
    ):
        expected = {
            "fetch_dataset": 1,
            "prepare_images": 1,
            "train_ensemble": 2,
            "attack_members": 2,
        }
        assert clone.pending() == expected | PRESENT_IMAGES


def test_a_missing_download_fails_at_once_and_names_fetch(clone):
    file = next(clone.folder.glob("resources/fetch_stop_words/*/words.txt"))
    with clone.edited(file, lambda _: b""):
        change = "text={concurrent_texts: 7}"
        output = clone.run("smaat_table1", "--cores", "1", config=[change], succeeds=False)
    assert "words.txt is missing or cut short" in output
    assert "layerwise fetch" in output


def test_lint_is_clean_and_snakemakes_own_report_builds(clone):
    assert "Congratulations" in clone.run("--lint")
    clone.run("--report", "snakemake.html")
    assert "lotos_fig3.png" in (clone.folder / "snakemake.html").read_text()


def test_a_notebook_edit_reruns_its_figure_and_the_report_alone(clone):
    notebook = clone.folder / "notebooks/smaat_fig4.ipynb"
    notebook.write_text(notebook.read_text().replace("ID / width", "Dimension"))
    before = (clone.results / "figures/smaat_fig4.png").read_bytes()
    assert clone.pending() == {"figure": 1, "report_page": 1}
    clone.run("--cores", "2")
    assert (clone.results / "figures/smaat_fig4.png").read_bytes() != before


def test_the_paper_dag_builds_without_torch_or_a_network(world, tmp_path):
    probe = (
        "import socket, sys; sys.modules['torch'] = socket.socket.connect = None; "
        "from snakemake.cli import main; main()"
    )
    clone = Clone(tmp_path, world)
    jobs = clone.pending(command=[sys.executable, "-c", probe], config=["study=paper"])
    assert jobs["train_ensemble"] >= 21
    assert jobs["report_page"] == 1


def test_without_a_gpu_a_study_that_needs_one_is_refused_before_any_job(world, tmp_path):
    clone = Clone(tmp_path, world)
    arguments = ["--cores", "1", "--resources", "gpu=4"]
    output = clone.run(*arguments, config=["compute={needs_gpu: true}"], succeeds=False)
    assert "takes weeks" in output
    assert not (tmp_path / "resources").exists()


def test_a_misspelt_setting_stops_the_run_without_a_traceback(world, tmp_path):
    output = Clone(tmp_path, world).run(
        "--cores", "1", config=["gemoetry={}"], command=SNAKEMAKE, succeeds=False
    )
    assert "Did you mean 'geometry'" in output
    assert "Traceback" not in output
