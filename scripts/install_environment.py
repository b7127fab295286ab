"""Imports an environment's main packages, and prints their versions and its Python."""

import json
import sys
from importlib import import_module

PACKAGES = {
    "models": ["torch", "transformers"],
    "report": ["papermill", "seaborn"],
    "textattack": ["flair"],
}

if __name__ == "__main__":
    versions = {name: str(import_module(name).__version__) for name in PACKAGES[sys.argv[1]]}
    print(json.dumps(versions | {"python": sys.executable}))
