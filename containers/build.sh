#!/usr/bin/env bash
# Builds and checks an image for each environment. PYTHON must be able to import layerwise.
set -euo pipefail
python=$(realpath --no-symlinks "$(command -v "${PYTHON:-python3}")")
cd "$(dirname "$0")"
trap 'rm -f ./*.pinned.yaml' EXIT
for definition in *.def; do
    name=${definition%.def}
    "$python" -m layerwise.jobs.environments ../envs "$name" "${CUDA:-13}" > "$name.pinned.yaml"
    apptainer build --force "$name.sif" "$definition"
    apptainer test "$name.sif"
done
