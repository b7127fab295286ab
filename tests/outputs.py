"""Comparing what two jobs wrote."""

import numpy as np
import pandas as pd
from safetensors.torch import load_file

TIMES = {"epoch_seconds", "train_min_per_epoch", "inference_ms_per_sample"}


def _columns(file):
    if file.suffix == ".npy":
        return {"": np.load(file)}
    if file.suffix == ".parquet":
        table = pd.read_parquet(file)
        table = table.assign(**{name: table[name] > 0 for name in TIMES.intersection(table)})
        return {name: _array(values) for name, values in table.items()}
    if file.suffix not in (".safetensors", ".weights"):
        return {}
    tensors = load_file(file)
    if "basis" in tensors:
        # Only the space is defined, and not its vectors' signs.
        tensors["basis"] = tensors["basis"].square().sum(1)
    return {
        name: (each.float() if each.is_floating_point() else each).numpy()
        for name, each in tensors.items()
    }


def _array(column):
    if len(column) and isinstance(first := column.iloc[0], np.ndarray) and first.dtype != object:
        return np.concatenate(column.tolist())
    return column.to_numpy() if column.dtype.kind in "fib" else column.map(repr).to_numpy(str)


def outputs(folder):
    """Every column and tensor, by file and name. Of a time, only that it is positive."""
    return {
        f"{file.relative_to(folder)}: {name}": values
        for file in sorted(folder.rglob("*"))
        for name, values in _columns(file).items()
    }


def _pairs(found, expected):
    found, expected = outputs(found), outputs(expected)
    assert expected
    assert found.keys() == expected.keys()
    return [(name, found[name], expected[name]) for name in expected]


def assert_same(found, expected, tolerance=0):
    """Numbers may differ by `tolerance` times the largest of their column, or of 1."""
    for name, ours, theirs in _pairs(found, expected):
        if theirs.dtype.kind == "f" and tolerance:
            scale = np.abs(theirs[np.isfinite(theirs)]).max(initial=1)
            np.testing.assert_allclose(ours, theirs, rtol=0, atol=tolerance * scale, err_msg=name)
        else:
            np.testing.assert_array_equal(ours, theirs, err_msg=name, strict=True)


def assert_alike(found, expected):
    """For other random numbers or another precision: the same columns, of the same magnitude."""
    for name, ours, theirs in _pairs(found, expected):
        assert ours.ndim == theirs.ndim, name
        if theirs.dtype.kind == "f" and theirs.size and np.isfinite(theirs).all():
            small, large = sorted(np.abs(each).mean() + 0.1 for each in (ours, theirs))
            assert large < 4 * small, name
