"""The hub's client, kept out of the home folder."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
lazy from unittest.mock import patch

lazy import httpx2
lazy from huggingface_hub import HfApi, constants, get_session

from layerwise.data.fetch.faults import may_pass
from layerwise.data.fetch.transfer import timeouts


@contextmanager
def hub_client(cache: Path) -> Iterator[HfApi]:
    """Within the block, all that the hub's client downloads goes to `cache`.

    `datasets` has no argument for that, and the environment is read only on import. HF_HOME, and
    so the user's token, stays where it is.
    """
    # A killed client leaves these behind, and never goes on with them.
    for leftover in list(cache.rglob("*.incomplete")):
        leftover.unlink()
    session = get_session()
    with (
        # Xet has a cache of its own, and buffers too large for a login node.
        patch.multiple(constants, HF_HUB_CACHE=str(cache), HF_HUB_DISABLE_XET=True),
        patch.dict(session.event_hooks, response=[_raise_passing_status]),
    ):
        yield HfApi()


def repository_info(api: HfApi, kind: str, name: str, revision: str | None) -> Any:
    return api.repo_info(name, repo_type=kind, revision=revision, timeout=timeouts())


def _raise_passing_status(response: httpx2.Response) -> None:
    """Or else the client waits however long it is told to, and `datasets` drops the cause."""
    if may_pass(response.status_code):
        response.raise_for_status()
