"""Downloads a file, or a part of an archive, into `files/`."""

from layerwise.fetch.downloads import download
from layerwise.runtime.job import Job
from layerwise.specs.fetch import FetchFile


def main(spec: FetchFile, job: Job) -> None:
    (job.out / "files").mkdir()
    job.notes["sha256"] = download(spec.download, job.out / "files", job.checkpoints)
