"""Runs that supply the word attacks' resources."""

from pathlib import Path
from typing import Any

from layerwise.errors import require_known, required
from layerwise.experiments.downloads import plan as fetch
from layerwise.experiments.downloads.steps import FetchStopWords
from layerwise.experiments.text import steps as specs
from layerwise.jobs.costs import Cost
from layerwise.jobs.runs import Plan
from layerwise.settings.attacks import UsesResources
from layerwise.settings.sources import DataSource, Lexicon, ListLexicon, VectorLexicon


def word_resources(plan: Plan, attack: UsesResources, texts: Path) -> specs.WordResources:
    text = plan.study.text
    found: dict[str, object] = {}
    if "lexicon" in attack.needs:
        found |= named_lexicon(plan, attack.lexicon_name)
    if "stop_words" in attack.needs:
        found["stop_words"] = stop_words(plan, attack.stop_words)
    if "tagger" in attack.needs:
        tagger = required(text.tagger, "text.tagger", "the attack")
        found["tagger"], found["tagger_kind"] = fetch.file(plan, tagger.download), tagger.use
    for role in attack.needs & {"sentence_encoder", "masked_lm"}:
        found[role] = fetch.model(plan, required(getattr(text, role), f"text.{role}", "the attack"))
    resources = specs.WordResources.model_validate(found)
    if (
        not resources.sentence_encoder
        or attack.window_cosine is not None
        or attack.window_keeps == 1
    ):
        return resources
    spec = specs.CalibrateSimilarity(
        texts=texts, lexicon=neighbours(plan), sentence_encoder=resources.sentence_encoder
    )
    calibration = plan.add(
        "calibrate_similarity", plan.about(texts), spec, Cost(memory_gib=4, card_gib=2)
    )
    return resources.model_copy(update={"calibration": calibration})


def stop_words(plan: Plan, name: str) -> Path:
    require_known("list of stop words", name, plan.study.text.stop_words)
    return plan.add(
        "fetch_stop_words", "stop_words", FetchStopWords(source=plan.study.text.stop_words[name])
    )


def named_lexicon(plan: Plan, name: str) -> dict[str, Any]:
    require_known("lexicon", name, plan.study.text.lexicons)
    folder, kind = lexicon(plan, plan.study.text.lexicons[name])
    return {"lexicon": folder, "lexicon_kind": kind}


def neighbours(plan: Plan) -> Path:
    return Path(named_lexicon(plan, "neighbours")["lexicon"])


def swap_sources(plan: Plan, lexicons: list[str]) -> list[specs.WordResources]:
    return [
        specs.WordResources(**named_lexicon(plan, name), stop_words=stop_words(plan, "nltk"))
        for name in lexicons
    ]


def lexicon(plan: Plan, source: Lexicon) -> tuple[Path, str]:
    """The lexicon's folder and its kind."""
    if isinstance(source, VectorLexicon):
        vectors = fetch.file(plan, source.download)
        spec = specs.FindNeighbours(vectors=vectors, neighbours=source.neighbours)
        cost = Cost(start_minutes=2, memory_gib=6, disk_mib=30)
        return plan.add("find_neighbours", plan.about(vectors), spec, cost), source.use
    if not isinstance(source, ListLexicon):
        return fetch.file(plan, source.download), source.use
    if source.without_mirror and not plan.study.data_mirror:
        return lexicon(plan, source.without_mirror)
    data = source.data or DataSource(path=fetch.mirrored(plan, [str(source.mirror)]))
    return fetch.dataset(plan, data, ["train"]), source.use
