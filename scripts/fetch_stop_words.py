"""Downloads a list of stop words into `words.txt`."""

from layerwise.fetch.downloads import download, words_in
from layerwise.runtime.job import Job
from layerwise.specs.fetch import FetchStopWords


def main(spec: FetchStopWords, job: Job) -> None:
    job.notes["sha256"] = download(spec.source.download, job.out, job.checkpoints)
    file = next(job.out.iterdir())
    words = words_in(file, spec.source.variable)
    file.unlink()
    (job.out / "words.txt").write_text("\n".join(words), encoding="utf-8")
