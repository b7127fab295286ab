"""Labelled images as arrays of bytes, in an order whose every prefix is a fair sample."""

import io
import math
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from PIL import Image

from layerwise.data.prepare.splits import cut, read_columns, require_two_classes, shuffled
from layerwise.errors import UserError
from layerwise.runtime.console import progress
from layerwise.settings.data import ImageLayout


def split_images(dataset: Path, layout: ImageLayout) -> dict[str, pd.DataFrame]:
    """Each split's `row_id, image, label`, with the images still encoded."""
    train = _read(dataset, layout.train_split, layout)
    if layout.test_split is None:
        train, test = cut(train, layout.test_share, layout.split_seed, ["image"])
    else:
        test = _read(dataset, layout.test_split, layout)
    return {
        "train": shuffled(train, layout.split_seed, layout.train_size),
        "test": shuffled(test, layout.split_seed),
    }


def decoded(
    rows: pd.DataFrame, split: str, layout: ImageLayout, channels: int
) -> NDArray[np.uint8]:
    pixels = np.empty((len(rows), channels, layout.size, layout.size), np.uint8)
    for index, image in enumerate(progress(rows["image"], f"decoding {split}")):
        try:
            pixels[index] = _decode(image, layout, channels)
        except OSError as error:
            raise UserError(
                f"Image {rows['row_id'][index]} of the {split} split cannot be read: {error}"
            ) from error
    return pixels


def _read(dataset: Path, split: str, layout: ImageLayout) -> pd.DataFrame:
    file = dataset / f"{split}.parquet"
    if layout.encoding == "file":
        rows = read_columns(file, {"image": layout.image_column, "label": layout.label_column})
        rows["image"] = [image["bytes"] for image in rows["image"]]
    else:
        rows = read_columns(file, {"label": layout.label_column})
        grey = pd.read_parquet(file).drop(columns=layout.label_column).to_numpy(np.uint8)
        rows["image"] = [row.tobytes() for row in grey]
    unknown = rows[~rows["label"].isin(range(layout.classes))]
    if len(unknown):
        raise UserError(
            f"Row {unknown['row_id'].iloc[0]} of the {split} split has the label "
            f"'{unknown['label'].iloc[0]}', not one of 0 to {layout.classes - 1}. Set `classes`."
        )
    require_two_classes(rows, split)
    return rows


def _decode(encoded: bytes, layout: ImageLayout, channels: int) -> NDArray[np.uint8]:
    side = math.isqrt(len(encoded))
    image = (
        Image.open(io.BytesIO(encoded))
        if layout.encoding == "file"
        else Image.frombytes("L", (side, side), encoded)
    )
    image = image.convert("L" if channels == 1 else "RGB")
    image = image.resize((layout.size, layout.size), Image.Resampling.BILINEAR)
    return np.atleast_3d(np.asarray(image)).transpose(2, 0, 1)
