import errno
import hashlib
import io
import json
import os
import time
from email.utils import formatdate
from pathlib import Path
from threading import Thread
from types import SimpleNamespace

import datasets
import huggingface_hub
import pandas as pd
import pytest
import torch
from huggingface_hub import constants
from loopback import COMMIT, Server
from safetensors.torch import load_file

from layerwise.data.fetch import faults, pickles, transfer
from layerwise.data.fetch.datasets import fetch_dataset
from layerwise.data.fetch.downloads import download
from layerwise.data.fetch.models import fetch_model
from layerwise.errors import PassingError, UserError
from layerwise.settings.sources import DataSource, Download, ModelSource

ROWS = b"text,label\n" + b"".join(b"row %d,%d\n" % (row, row % 2) for row in range(100))
SHARDS = ["model-00001-of-00002.safetensors", "model-00002-of-00002.safetensors"]
MODEL = {
    "config.json": b"{}",
    "tokenizer.json": b"{ }",
    "model.safetensors.index.json": json.dumps({"weight_map": dict(enumerate(SHARDS))}).encode(),
    **{name: name.encode() for name in SHARDS},
}
UNWANTED = [
    "consolidated.safetensors",
    "model.fp16.safetensors",
    "pytorch_model.bin",
    "pytorch_model.bin.index.json",
    "modeling.py",
    "onnx/config.json",
]


@pytest.fixture
def waits(monkeypatch):
    seconds = []
    monkeypatch.setattr(faults, "time", SimpleNamespace(sleep=seconds.append, time=time.time))
    return seconds


@pytest.fixture
def server(tmp_path, monkeypatch, waits):
    """The hub, the package index and a web site at once, for a user whose home is `home`."""
    home = tmp_path / "home"
    home.mkdir()
    (tmp_path / "work/out").mkdir(parents=True)
    monkeypatch.chdir(tmp_path / "work")
    for name in list(os.environ):
        if name.upper().startswith(("HF_", "PIP_")) or name.upper().endswith("_PROXY"):
            monkeypatch.delenv(name)
    with Server() as server:
        server.files = {"train.csv": ROWS, **MODEL, **dict.fromkeys(UNWANTED, b"unwanted")}
        address = server.url + "/{repo_id}/resolve/{revision}/{filename}"
        for module, values in {
            constants: {
                "ENDPOINT": server.url,
                "HUGGINGFACE_CO_URL_TEMPLATE": address,
                "HF_HUB_CACHE": str(home / "hub"),
                "HF_TOKEN_PATH": str(home / "token"),
                "HF_HUB_OFFLINE": False,
                "HF_HUB_DISABLE_TELEMETRY": True,
            },
            datasets.config: {
                "HF_ENDPOINT": server.url,
                "HF_DATASETS_CACHE": home / "datasets",
                "DOWNLOADED_DATASETS_PATH": home / "downloads",
                "EXTRACTED_DATASETS_PATH": home / "extracted",
                "HF_HUB_OFFLINE": False,
                "HF_UPDATE_DOWNLOAD_COUNTS": False,
            },
        }.items():
            for name, value in values.items():
                monkeypatch.setattr(module, name, value)
        monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)
        monkeypatch.setenv("PIP_INDEX_URL", server.url)
        huggingface_hub.close_session()
        Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.closing.set()
        server.shutdown()
        huggingface_hub.close_session()


OUT, CHECKPOINTS = Path("out"), Path("checkpoints")


def contents(folder):
    files = (file for file in Path(folder).rglob("*") if file.is_file())
    return {str(file.relative_to(folder)): file.read_bytes() for file in files}


def get_file(server):
    source = Download(url=f"{server.url}/train.csv", sha256=hashlib.sha256(ROWS).hexdigest())
    return download(source, OUT, CHECKPOINTS)


def get_model(server, **settings):
    return fetch_model(ModelSource(hub="made/up", **settings), OUT, CHECKPOINTS)


def get_data(server, split="train"):
    server.files = {"train.csv": ROWS}
    return fetch_dataset(DataSource(hub="made/up"), [split], OUT, CHECKPOINTS)


def get_package(server):
    return download(Download(pypi="made-up==1", sha256="0" * 64), OUT, CHECKPOINTS)


def failure(get, server, message, kind=UserError):
    with pytest.raises(UserError, match=message) as caught:
        get(server)
    assert caught.type is kind
    return str(caught.value)


every_kind = pytest.mark.parametrize("get", [get_file, get_model, get_data])
from_the_hub = pytest.mark.parametrize("get", [get_model, get_data])


def test_a_short_body_is_never_stored_even_without_a_checksum(server):
    server.fail("cut")
    source = Download.model_construct(url=f"{server.url}/train.csv")
    failure(lambda _: download(source, OUT), server, "cut short", PassingError)
    assert not contents(OUT)


@pytest.mark.parametrize("ranges", [True, False])
def test_a_later_job_completes_a_cut_download(server, monkeypatch, ranges):
    monkeypatch.setattr(faults, "PAUSES", ())
    server.ranges = ranges
    server.fail("cut", times=1)
    failure(get_file, server, "cut short", PassingError)
    get_file(server)
    assert server.requests[-1][1]["Range"] == f"bytes={len(ROWS) // 3}-"
    assert contents(".") == {"out/train.csv": ROWS}


def test_a_file_with_a_wrong_checksum_is_not_built_upon(server):
    server.files["train.csv"] = b"Log in to use this network."
    failure(get_file, server, "checksum")
    server.files["train.csv"] = ROWS
    get_file(server)
    assert contents(OUT) == {"train.csv": ROWS}


def test_a_proxy_and_redirects_are_followed(server, monkeypatch):
    monkeypatch.setenv("http_proxy", server.url)
    server.fail(302, {"Location": "/train.csv"}, at="moved")
    download(Download.model_construct(url=f"{server.url}/moved"), OUT)
    assert contents(OUT) == {"moved": ROWS}
    assert server.targets == [f"{server.url}/moved", f"{server.url}/train.csv"]


@pytest.mark.parametrize("at", ["", "csv|safetensors"])
@pytest.mark.parametrize(("status", "message"), [(429, "limits the rate"), (503, "out of order")])
@every_kind
def test_a_busy_server_is_a_passing_fault(server, waits, get, status, message, at):
    server.fail(status, at=at)
    assert "its id" not in failure(get, server, f"{message}.*HTTP {status}", PassingError)
    assert waits == [1, 2, 4, 8]


@pytest.mark.parametrize(
    "headers",
    [
        lambda: {"Retry-After": "60"},
        lambda: {"Retry-After": formatdate(time.time() + 61, usegmt=True)},
        lambda: {"RateLimit": '"api";r=0;t=59'},
    ],
)
@every_kind
def test_a_short_rate_limit_is_waited_out(server, waits, get, headers):
    server.fail(429, headers(), times=1)
    get(server)
    assert waits == [pytest.approx(60, abs=10)]
    assert contents(OUT)


@every_kind
def test_a_long_rate_limit_is_not(server, waits, get):
    server.fail(429, {"Retry-After": "3600"}, at="csv|safetensors")
    failure(get, server, "wait 3600 s", PassingError)
    assert not waits


@every_kind
def test_a_time_out_is_a_passing_fault(server, monkeypatch, get):
    monkeypatch.setattr(transfer, "READ_SECONDS", 0.05)
    server.fail("stall")
    failure(get, server, "timed out", PassingError)


@every_kind
def test_without_a_network_nothing_is_waited_for(server, waits, get):
    server.shutdown()
    server.socket.shutdown(2)
    failure(get, server, "cannot be reached.*`layerwise fetch`")
    assert not waits


@pytest.mark.parametrize(("number", "message"), [(errno.ENOSPC, "full"), (errno.EDQUOT, "quota")])
@every_kind
def test_a_lack_of_space_is_named(server, monkeypatch, get, number, message):
    class Full(io.BytesIO):
        def write(self, _):
            raise OSError(number, os.strerror(number))

        writelines = write

    def opened(path, mode="r", *more, real=Path.open, **options):
        return Full() if mode == "wb" else real(path, mode, *more, **options)

    monkeypatch.setattr(Path, "open", opened)
    failure(get, server, f"{message}.*Make room")


@pytest.mark.parametrize(
    ("token", "status", "code", "message"),
    [
        (None, 401, "", "Check its id; if it is private, set HF_TOKEN"),
        ("hf_a", 404, "RepoNotFound", "Check its id; if it is private, use a token that"),
        ("hf_a", 401, "", "rejects your token"),
        ("hf_a", 403, "", "permission"),
        (None, 404, "RevisionNotFound", "no such revision"),
    ],
)
@from_the_hub
def test_a_refusal_reads_as_what_it_is(server, monkeypatch, get, token, status, code, message):
    monkeypatch.setenv("HF_TOKEN", token or "")
    server.fail(status, {"X-Error-Code": code})
    failure(get, server, message)


@pytest.mark.parametrize(
    ("token", "status", "remedy"), [("", 401, "set HF_TOKEN"), ("hf_a", 403, "access is granted")]
)
@from_the_hub
def test_a_gate_is_named(server, monkeypatch, get, token, status, remedy):
    monkeypatch.setenv("HF_TOKEN", token)
    server.gated = "manual"
    server.fail(status, {"X-Error-Code": "GatedRepo"}, at="resolve|auth-check")
    failure(get, server, f"gated. Accept its licence.*{remedy}")


def test_a_wrong_address_id_or_split_is_named(server):
    failure(lambda _: fetch_model(ModelSource(hub="made up"), OUT), server, "no hub id")
    failure(lambda _: get_data(server, "dev"), server, 'Unknown split "dev"')
    server.files = {}
    failure(get_file, server, "404 Not Found. Correct its `url`")
    missing = Download(url=Path("missing").resolve().as_uri(), sha256="0" * 64)
    failure(lambda _: download(missing, OUT), server, "no such file")


@pytest.mark.parametrize("status", [429, 503])
def test_a_busy_package_index_is_a_passing_fault(server, monkeypatch, status):
    monkeypatch.setattr(faults, "PAUSES", ())
    server.fail(status)
    failure(get_package, server, f"HTTP {status}", PassingError)


def test_one_copy_of_one_set_of_weights_is_fetched_with_the_stored_token(server):
    Path("../home/token").write_text("hf_stored")
    assert get_model(server) == {"revision": COMMIT}
    assert server.downloaded() == sorted(MODEL)
    assert contents(".") == {f"out/{name}": body for name, body in MODEL.items()}
    assert list(contents("../home")) == ["token"]
    assert {headers["Authorization"] for _, headers in server.requests} == {"Bearer hf_stored"}


def test_one_copy_of_a_data_set_is_kept_with_its_revision(server):
    assert get_data(server) == {"revision": COMMIT}
    assert f"GET /datasets/made/up/resolve/{COMMIT}/train.csv" in dict(server.requests)
    assert pd.read_parquet("out/train.parquet")["label"].tolist() == [0, 1] * 50
    assert list(contents(".")) == ["out/train.parquet"]
    assert not contents("../home")


def test_a_later_job_fetches_only_the_shards_that_are_missing(server):
    server.fail(503, at=SHARDS[1])
    failure(get_model, server, "503", PassingError)
    server.faults, server.requests = [], []
    get_model(server)
    assert server.downloaded() == SHARDS[1:]
    assert contents(OUT) == MODEL


def cache_for_the_user(server, names):
    for name in names:
        huggingface_hub.hf_hub_download("made/up", name)
    server.requests.clear()
    return contents("../home")


@pytest.mark.parametrize(("offline", "missing"), [(True, []), (False, []), (False, SHARDS[:1])])
def test_the_users_cache_is_read_and_not_changed(server, monkeypatch, offline, missing):
    before = cache_for_the_user(server, MODEL.keys() - missing)
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", offline)
    assert get_model(server) == {"revision": COMMIT}
    assert server.downloaded() == missing
    assert contents(OUT) == MODEL
    assert not any(file.is_symlink() for file in OUT.iterdir())
    assert contents("../home") == before


@pytest.mark.parametrize("missing", [SHARDS[1], "tokenizer.json"])
def test_part_of_a_model_in_the_users_cache_is_no_model(server, monkeypatch, missing):
    cache_for_the_user(server, MODEL.keys() - {missing})
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    failure(get_model, server, "HF_HUB_OFFLINE is set")


def pickled(weights, **options):
    torch.save(weights, buffer := io.BytesIO(), **options)
    return buffer.getvalue()


@pytest.mark.parametrize("zipped", [True, False])
def test_pickles_become_small_shards_of_the_same_weights(server, monkeypatch, zipped):
    monkeypatch.setattr(pickles, "SHARD_BYTES", 100)
    tied = torch.randn(3, 4)
    first = {"embedding": tied, "head": tied, "turned": tied.T, "large": torch.randn(99).half()}
    parts = {"pytorch_model-1.bin": first, "pytorch_model-2.bin": {"steps": torch.tensor(7)}}
    index = {"weight_map": {key: name for name, part in parts.items() for key in part}}
    server.files = {
        "config.json": b"{}",
        "pytorch_model.bin.index.json": json.dumps(index).encode(),
        **{
            name: pickled(part, _use_new_zipfile_serialization=zipped)
            for name, part in parts.items()
        },
    }
    failure(get_model, server, "pickled_weights")
    assert not server.downloaded()
    get_model(server, pickled_weights=True)
    shard_of = json.loads((OUT / "model.safetensors.index.json").read_bytes())["weight_map"]
    converted = {key: load_file(OUT / name)[key] for key, name in shard_of.items()}
    torch.testing.assert_close(converted, first | parts["pytorch_model-2.bin"], rtol=0, atol=0)
    assert len(set(shard_of.values())) == 4
    assert len(contents(".")) == 4 + 2


class Trap:
    def __reduce__(self):
        return os.mkdir, ("sprung",)


@pytest.mark.parametrize("zipped", [True, False])
def test_a_pickle_with_more_than_weights_is_refused_and_not_run(server, zipped):
    weights = pickled({"a": torch.ones(2), "b": Trap()}, _use_new_zipfile_serialization=zipped)
    server.files = {"config.json": b"{}", "pytorch_model.bin": weights}
    failure(lambda _: get_model(server, pickled_weights=True), server, "more than weights")
    assert not Path("sprung").exists()


@pytest.mark.parametrize("zipped", [True, False])
@pytest.mark.parametrize("end", [0, 200, -4])
def test_a_cut_pickle_is_refused(server, zipped, end):
    weights = pickled({"a": torch.ones(9)}, _use_new_zipfile_serialization=zipped)
    server.files = {"config.json": b"{}", "pytorch_model.bin": weights[:end]}
    failure(lambda _: get_model(server, pickled_weights=True), server, "damaged")
