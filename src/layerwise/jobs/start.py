"""Starting a job's device. Run as a module, it tries each card and prints what it found."""

import json
import os
import sys

import torch
from torch.nn import functional

from layerwise.errors import UnusableGpuError
from layerwise.jobs.builds import BUILDS, how_to_choose
from layerwise.jobs.job import Job
from layerwise.runtime.precision import AUTO_DTYPE, fastest_dtype


def start_device(job: Job) -> torch.device:
    """The job's device. `precision: auto` keeps the meaning that it had in the job's first try."""
    device = best_device(os.environ.get("LAYERWISE_NEEDS_GPU") == "1")
    job.notes["device"] = torch.cuda.get_device_name() if device.type == "cuda" else "cpu"
    pinned = job.checkpoints / "precision"
    if not job.progress.has(pinned):
        with job.progress.saving(pinned) as partial:
            partial.write_text(str(fastest_dtype(device)).removeprefix("torch."))
    AUTO_DTYPE[device.type] = getattr(torch, pinned.read_text())
    return device


def best_device(needs_gpu: bool = False) -> torch.device:
    """A GPU that has run a kernel, or else the CPU."""
    if not needs_gpu and not torch.cuda.is_available():
        # Weight decay drives unused weights into denormal numbers, which CPUs handle slowly.
        torch.set_flush_denormal(True)
        return torch.device("cpu")
    try:
        (torch.ones(1, device="cuda") + 1).item()
    except (RuntimeError, AssertionError) as error:
        raise _unusable(error) from error
    # cuDNN's attention plans every new shape afresh, and text batches keep changing shape.
    torch.backends.cuda.enable_cudnn_sdp(False)
    torch.backends.cudnn.benchmark = True
    return torch.device("cuda")


def _unusable(error: Exception) -> UnusableGpuError:
    cuda = int((torch.version.cuda or "0").partition(".")[0])
    cause = f"torch {torch.__version__} cannot use the GPU: {str(error).strip().splitlines()[0]}"
    needs = ""
    if build := BUILDS.get(cuda):
        needs = (
            f"This build needs driver {build.least_driver} and compute capability "
            f"{build.least_capability}. "
        )
    other = next(each for each in BUILDS if each != cuda)
    return UnusableGpuError(
        f"{cause}\n{needs}For the CUDA {other} build: {how_to_choose(other)}. To run on CPUs, "
        "pass --resources gpu=0."
    )


def _tried_card(number: int) -> dict[str, object]:
    """Runs a kernel of each library that jobs use."""
    torch.cuda.set_device(number)
    images = torch.ones(2, 8, 8, 8, device="cuda")
    try:
        columns = functional.conv2d(images, images[:, :, :3, :3]).flatten(1).unsqueeze(2)
        (columns @ columns.mT @ columns).sum().item()
    except RuntimeError as error:
        raise _unusable(error) from error
    return {"name": torch.cuda.get_device_name(), "total_mib": torch.cuda.mem_get_info()[1] / 2**20}


if __name__ == "__main__":
    try:
        best_device(needs_gpu=True)
        print(json.dumps([_tried_card(number) for number in range(torch.cuda.device_count())]))
    except UnusableGpuError as error:
        print(json.dumps(str(error)))
        sys.exit(1)
