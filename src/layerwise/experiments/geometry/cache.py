"""The cache: one `.npy` file for each split and layer, written and read a part at a time."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray
from torch import Tensor

from layerwise.jobs.job import Job
from layerwise.runtime.console import progress
from layerwise.runtime.snapshots import Snapshot, State, as_state, values_in

HELD_OUT = 5
STREAMED_ROWS = 16_384


def _file(folder: Path, split: str, layer: int) -> Path:
    return folder / split / f"layer-{layer}.npy"


def write_layers(
    job: Job, split: str, rows: int, parts_from: Callable[[int], Iterable[Sequence[Tensor]]]
) -> int:
    """Returns the number of layers.

    `parts_from(row)` gives the examples from that row on, a part at a time, each by layer.
    """
    (job.checkpoints / split).mkdir(exist_ok=True)
    snapshot = Snapshot(job.progress, f"representing-{split}")
    done = values_in(snapshot.restore()) or 0
    with ExitStack() as stack:
        files: list[BinaryIO] = []

        def on_disk() -> State:
            for file in files:
                file.flush()
                os.fsync(file.fileno())
                job.progress.has_grown(Path(file.name), file.tell())
            return as_state(done)

        for part in parts_from(done):
            for layer, vectors in enumerate(part):
                if layer == len(files):
                    path, shape = _file(job.checkpoints, split, layer), (rows, vectors.shape[1])
                    files.append(stack.enter_context(path.open("r+b" if done else "wb")))
                    header = {"descr": "<f4", "fortran_order": False, "shape": shape}
                    np.lib.format.write_array_header_1_0(files[layer], header)
                    files[layer].seek(4 * done * vectors.shape[1], os.SEEK_CUR)
                files[layer].write(vectors.float().cpu().contiguous().numpy().data)
            done += len(part[0])
            snapshot.step_done(on_disk)
    (job.out / split).mkdir()
    layers = list((job.checkpoints / split).iterdir())
    for path in layers:
        job.keep(path)
    return len(layers)


def read_layer(folder: Path, split: str, layer: int) -> NDArray[np.float32]:
    """Mapped, not loaded."""
    vectors: NDArray[np.float32] = np.load(_file(folder, split, layer), mmap_mode="c")
    return vectors


def with_held_out(points: int) -> int:
    """How many examples `write_sample` needs for `points` training vectors."""
    return points * HELD_OUT // (HELD_OUT - 1)


def write_sample(
    job: Job, rows: int, part: int, vectors_of: Callable[[slice], Sequence[Tensor]]
) -> dict[str, Any]:
    """Caches distinct examples. The last fifth is held out, to set the off-manifold threshold."""

    def write(split: str, first: int, stop: int) -> dict[str, int]:
        def parts_from(row: int) -> Iterator[Sequence[Tensor]]:
            for start in progress(range(first + row, stop, part), f"representing {split}"):
                yield vectors_of(slice(start, min(start + part, stop)))

        layers = write_layers(job, split, stop - first, parts_from)
        np.save(job.out / split / "distinct.npy", np.arange(stop - first))
        return {"rows": stop - first, "layers": layers}

    cut = rows - rows // HELD_OUT
    return {"train": write("train", 0, cut), "validation": write("validation", cut, rows)}


def stream_layer(
    folder: Path, split: str, layer: int, part: int = STREAMED_ROWS
) -> Iterator[NDArray[np.float32]]:
    """Read, not mapped, so that the pages of earlier parts do not stay resident."""
    rows, width = read_layer(folder, split, layer).shape
    with _file(folder, split, layer).open("rb") as file:
        file.seek(-4 * rows * width, os.SEEK_END)
        for start in range(0, rows, part):
            yield np.fromfile(file, np.float32, min(part, rows - start) * width).reshape(-1, width)
