import pytest
from conftest import ROOT

from layerwise.errors import UserError
from layerwise.experiments.reference import generated_files
from layerwise.experiments.study import StudyPlan
from layerwise.settings.load import load_study


def plan(**config):
    return StudyPlan(load_study(config, ROOT / "config"), ROOT)


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ({"study": "smal"}, "Did you mean 'small'"),
        ({"data_miror": "x"}, "Unknown setting 'data_miror'. Did you mean 'data_mirror'"),
        (
            {"text": {"defences": {"SMAAT": {"raduis": 1}}}},
            "text.defences.SMAAT.*Did you mean 'radius'",
        ),
        (
            {"text": {"classifiers": {"bert_imdb": {"defences": {"SMAAT": {"eps": 1}}}}}},
            "setting 'eps'",
        ),
        ({"text": {"defences": {"SMAAT": {"use": "smat"}}}}, "expected tags: .*'smaat'"),
        ({"text": {"examples": 0}}, "text.examples: .*greater than 0"),
        (
            {"targets": {"smaat_table1": {"methods": ["smaat"]}}},
            "targets.*Did you mean 'SMAAT'",
        ),
        (
            {"targets": {"lotos_fig3": {"attacks": ["PGD"]}}},
            "Unknown image attack 'PGD'. Choose from",
        ),
        ({"targets": {"smaat_table1": {"methods": ["SMAAT", "SMAAT"]}}}, "twice"),
        ({"data_mirror": "nowhere"}, "must be a folder"),
    ],
)
def test_a_mistake_is_named_with_its_remedy(config, message):
    with pytest.raises(UserError, match=message):
        plan(**config).report()


def test_a_mirror_without_a_data_set_stops_only_the_targets_that_need_it(tmp_path):
    (tmp_path / "cifar10").mkdir()
    for split in ("train", "test"):
        (tmp_path / f"cifar10/{split}.parquet").touch()
    study = plan(data_mirror=tmp_path)
    assert study.page("lotos_fig3")
    with pytest.raises(UserError, match="has no folder 'ag_news'"):
        study.page("smaat_table1")


def test_a_users_study_extends_a_named_one(tmp_path):
    file = tmp_path / "mine.yaml"
    file.write_text(
        "\ufeffextends: demo\r\ntext: {defences: {SMAAT: {epochs: 3}, Head: null}}",
        encoding="utf-8",
    )
    study = load_study({"study": file}, ROOT / "config")
    assert study.name == "mine"
    assert (study.text.defences["SMAAT"].epochs, study.text.defences["SMAAT"].radius) == (3, 0.8)
    assert "Head" not in study.text.defences


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("mine", "scale: a\nscale: b", "'scale' is set twice"),
        ("mine", "extends: mine.yaml", "extends itself"),
        ("mine", "- a", "mapping of settings"),
        ("demo", "extends: small", "would overwrite"),
    ],
)
def test_a_bad_study_file_is_refused(tmp_path, name, text, message):
    (tmp_path / f"{name}.yaml").write_text(text)
    with pytest.raises(UserError, match=message):
        plan(study=tmp_path / f"{name}.yaml")


def test_only_the_papers_own_settings_go_without_a_note():
    assert plan().fidelity.scale == ""
    assert plan(text={"seeds": [0, 1, 2, 3]}).fidelity.scale == ""
    assert plan(text={"examples": 10}).fidelity.scale == "Not the papers' settings."
    assert (
        plan().fidelity.classifier_row("bert_imdb", "SMAAT", ("smaat", "1")).from_paper["aua_pwws"]
        == 63.6
    )
    shrunk = plan(text={"datasets": {"IMDB": {"train_size": 100}}})
    assert not shrunk.fidelity.classifier_row("bert_imdb", "SMAAT", ("smaat", "1")).from_paper


def test_the_schema_and_the_reference_follow_the_settings():
    for path, text in generated_files().items():
        assert (ROOT / path).read_text(encoding="utf-8") == text, "Run `make reference`."


def test_null_on_the_command_line_removes_a_key():
    study = load_study({"study": "demo", "targets": {"lotos_fig3": "null"}}, ROOT / "config")
    assert "lotos_fig3" not in study.targets
    assert "smaat_fig4" in study.targets
