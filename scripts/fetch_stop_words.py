"""Downloads a list of stop words into `words.txt`."""

from layerwise.data.fetch.downloads import download, words_in
from layerwise.experiments.downloads.steps import FetchStopWords
from layerwise.jobs.job import Job


def main(spec: FetchStopWords, job: Job) -> None:
    job.notes["sha256"] = download(spec.source.download, job.out, job.checkpoints)
    file = next(job.out.iterdir())
    words = words_in(file, spec.source.variable)
    file.unlink()
    (job.out / "words.txt").write_text("\n".join(words), encoding="utf-8")
