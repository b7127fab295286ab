"""Measures how a sentence encoder scores good and bad swaps."""

import pandas as pd

from layerwise.experiments.text.steps import CalibrateSimilarity
from layerwise.experiments.text.word_files import neighbours_file
from layerwise.jobs.job import Job
from layerwise.jobs.start import start_device
from layerwise.models.text import MeanEncoder
from layerwise.search.words.calibration import sample_cosines
from layerwise.search.words.lexicons import Neighbours
from layerwise.search.words.similarity import Cosines


def main(spec: CalibrateSimilarity, job: Job) -> None:
    cosines = Cosines(MeanEncoder(spec.sentence_encoder).to(start_device(job)))
    texts = pd.read_parquet(spec.texts / "validation.parquet")["text"].tolist()
    sample_cosines(texts, Neighbours(neighbours_file(spec.lexicon), 1), cosines).to_parquet(
        job.out / "cosines.parquet"
    )
