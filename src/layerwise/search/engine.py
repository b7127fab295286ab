"""The batched discrete search engine.

A search is a generator, written as if for one text. When it needs a model it yields an `Ask`.
The engine advances many searches together and pools their questions, so models see full batches.
"""

from collections import defaultdict
from collections.abc import Generator, Iterator, Sequence
from typing import Any, NamedTuple, Protocol

from layerwise.runtime.console import progress


class Service(Protocol):
    urgency: int
    """The most urgent service with questions goes first, so the costliest should have the least."""

    def __call__(self, items: list[Any], /) -> Any:
        """One answer for each item, as anything that can be sliced."""


class Ask(NamedTuple):
    service: Service
    items: Sequence[Any]


type Search[Result] = Generator[Ask, Any, Result]


def advance_together[Result](searches: Sequence[Search[Result]], what: str = "") -> list[Result]:
    """With `what`, it shows how many have finished."""
    finished = _as_they_finish(searches)
    results = dict(progress(finished, what, len(searches)) if what else finished)
    return [results[number] for number in range(len(searches))]


def _as_they_finish[Result](searches: Sequence[Search[Result]]) -> Iterator[tuple[int, Result]]:
    waiting: dict[Service, list[tuple[int, Sequence[Any]]]] = defaultdict(list)

    def resume(number: int, answers: Any) -> Iterator[tuple[int, Result]]:
        try:
            ask = searches[number].send(answers)
        except StopIteration as finished:
            yield number, finished.value
        else:
            waiting[ask.service].append((number, ask.items))

    for number in range(len(searches)):
        yield from resume(number, None)
    while waiting:
        service = max(waiting, key=lambda each: each.urgency)
        questions = waiting.pop(service)
        answers = service([item for _, items in questions for item in items])
        start = 0
        for number, items in questions:
            yield from resume(number, answers[start : start + len(items)])
            start += len(items)


def at_once[Result](result: Result) -> Search[Result]:
    """A search that needs no model."""
    yield from ()
    return result
