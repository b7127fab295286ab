"""Downloads a file, or a part of an archive, into `files/`."""

from layerwise.data.fetch.downloads import download
from layerwise.experiments.downloads.steps import FetchFile
from layerwise.jobs.job import Job


def main(spec: FetchFile, job: Job) -> None:
    (job.out / "files").mkdir()
    job.notes["sha256"] = download(spec.download, job.out / "files", job.checkpoints)
