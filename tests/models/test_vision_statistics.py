"""The statistics by which a vision transformer standardises its pixels."""

import pytest
import torch

from layerwise.experiments.downloads.steps import FetchModel
from layerwise.experiments.geometry.image_models import load_transformer
from layerwise.jobs.records import write_record
from layerwise.settings.sources import ModelSource


@pytest.mark.parametrize(
    ("hub", "white"),
    [
        ("facebook/deit-base-patch16-224", [0.515 / 0.229, 0.544 / 0.224, 0.594 / 0.225]),
        ("google/vit-base-patch16-224", [1, 1, 1]),
    ],
)
def test_deit_gets_imagenets_whatever_its_preprocessor_holds(world, tmp_path, hub, white):
    folder = (world / "vit").copy_into(tmp_path)
    spec = FetchModel(source=ModelSource(hub=hub))
    write_record(folder, {"settings": spec.model_dump(mode="json")})
    (patches,) = load_transformer(folder, 16, 3).stages[0]
    assert patches.standardise(torch.ones(1, 3, 1, 1)).flatten().tolist() == pytest.approx(white)
