"""A tiny study through Snakemake, and what reruns after each kind of edit."""

import io
import shutil
import sys

import pandas as pd
import pytest
from clones import QUICK, SNAKEMAKE, Clone

from layerwise.report.summary import FOR_PAIRING

REDRAW = {"render": 1, "report": 1, "report_page": 1}
PRESENT_TEXT = {"summarise": 1, "table": 1, **REDRAW}
PRESENT_IMAGES = {"summarise": 1, "figure": 1, **REDRAW}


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
    for run in clone.results.glob("runs/*/*-*"):
        name = run.relative_to(clone.results / "runs")
        assert (clone.results / f"logs/{name}.log").exists()
        assert (clone.results / f"benchmarks/{name}.tsv").exists()
    assert list(
        clone.results.glob("runs/attack_texts/tiny--SMAAT--seed_0--pwws-0-*/examples.parquet")
    )
    assert "Nothing to be done" in clone.run("--cores", "2")


def test_after_fetch_no_job_downloads(clone):
    assert clone.after_fetch["train_classifier"] == 2
    assert not [rule for rule in clone.after_fetch if rule.startswith(("fetch", "install"))]


def test_records_hold_settings_versions_and_threads(clone):
    record = next(each for each in clone.records() if each["rule"] == "train_ensemble")
    assert (record["format_version"], record["threads"], record["settings"]["seed"]) == (2, 1, 1)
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


def test_comments_messages_and_threads_rerun_nothing(clone):
    with (
        clone.edited(
            "src/layerwise/search/gradient.py",
            lambda text: text.replace(b"The one", b"A") + b"# new\n",
        ),
        clone.edited(
            "src/layerwise/models/split.py", lambda text: text.replace(b"has no", b"lacks")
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
        ("report/transfer_figure.py", {"figure": 1, **REDRAW}),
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


def test_a_copy_of_the_results_reruns_nothing_but_an_edit(clone, world, tmp_path):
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
        "pretrained: {hub: made-up/model}}}}"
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


def state_of(folder):
    return {file: (file.lstat().st_mtime_ns, file.lstat().st_size) for file in folder.rglob("*")}


def test_another_study_reuses_the_runs_and_a_dry_run_writes_nothing(clone):
    before = state_of(clone.folder / "results")
    assert set(clone.pending(config=["name=other"])) == {"figure", "table", "report", "report_page"}
    assert state_of(clone.folder / "results") == before
    clone.run("lotos_fig3", "--cores", "1", config=["name=other"])
    assert (
        len(list(clone.folder.glob("results/other/runs/train_ensemble/*/epoch-4.safetensors"))) == 2
    )


def test_an_emptied_table_or_a_damaged_run_is_made_again(clone):
    weights = next(clone.results.glob("runs/train_ensemble/*/epoch-4.safetensors"))
    with (
        clone.edited("results/quick/tables/smaat_table1.csv", lambda _: b""),
        clone.edited(weights, lambda old: old[:-64] + bytes(64)),
        clone.edited(
            next(clone.folder.glob("resources/fetch_stop_words/*/words.txt")), lambda _: b""
        ),
    ):
        assert clone.pending() == {"table": 1, "train_ensemble": 1, "fetch_stop_words": 1}


def test_a_forced_rerun_that_fails_loses_nothing(clone):
    before = state_of(clone.folder / "results/_runs/train_ensemble")
    clone.stand_in("sh", "exit 1")
    try:
        output = clone.run("--cores", "2", "--forcerun", "train_ensemble", succeeds=False)
    finally:
        (clone.folder / "bin/sh").unlink()
    assert "Error in rule train_ensemble" in output
    assert state_of(clone.folder / "results/_runs/train_ensemble") == before
    assert not clone.pending()


def test_going_back_costs_nothing_and_clean_deletes_only_what_no_study_uses(clone):
    figure = clone.results / "figures/lotos_fig3.csv"
    first, kept = figure.read_bytes(), {*clone.folder.glob("results/_runs/*/*/record.json")}
    clone.run("lotos_fig3", "--cores", "2", config=["ensembles={examples: 20}"])
    assert figure.read_bytes() != first
    assert "Every run is in use" in clone.layerwise("clean")
    assert clone.pending() == {"figure": 1}
    clone.run("--cores", "2")
    assert figure.read_bytes() == first
    assert "4 runs" in clone.layerwise("clean")
    assert len({*clone.folder.glob("results/_runs/*/*/record.json")} - kept) == 4
    assert "Deleted 4 runs" in clone.layerwise("clean", "--delete")
    assert {*clone.folder.glob("results/_runs/*/*/record.json")} == kept
    assert all(link.exists() for link in clone.results.glob("runs/*/*"))


def test_a_job_that_outlives_snakemake_and_an_edit_counts_as_planned(clone):
    """Snakemake dies as the job starts, and the library breaks until the job has ended."""
    module = "src/layerwise/search/images.py"
    clone.stand_in(
        "sh",
        f"""pkill -9 -f "snakemake .*name=[k]illed"
        cp {module} saved; echo "raise Edited" >> {module}
        /bin/sh "$@"; mv saved {module}""",
    )
    config = ["name=killed", "ensembles={examples: 11}", "targets={lotos_fig3: {methods: [Orig]}}"]
    clone.run("lotos_fig3", "--cores", "1", config=config, succeeds=False)
    (clone.folder / "bin/sh").unlink()
    clone.run("--unlock", config=config)
    assert "attack_members" not in clone.pending("lotos_fig3", config=config)


def test_lint_is_clean_and_snakemakes_own_report_builds(clone):
    assert "Congratulations" in clone.run("--lint")
    clone.run("--report", "snakemake.html")
    assert "lotos_fig3.png" in (clone.folder / "snakemake.html").read_text()


def test_a_notebook_edit_reruns_its_figure_and_the_report_alone(clone):
    notebook = clone.folder / "notebooks/smaat_fig4.ipynb"
    notebook.write_text(notebook.read_text().replace("ID / width", "Dimension"))
    before = (clone.results / "figures/smaat_fig4.png").read_bytes()
    assert clone.pending() == {"figure": 1, **REDRAW}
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
