"""The user's login to the hub."""

import os
from pathlib import Path

lazy from huggingface_hub import constants


def hub_token_file() -> Path:
    return Path(constants.HF_TOKEN_PATH)


def has_hub_token() -> bool:
    """The library's own `get_token` takes most of a second to import."""
    return bool(os.environ.get("HF_TOKEN")) or hub_token_file().is_file()
