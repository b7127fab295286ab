"""Searches that go on after a kill.

A generator cannot be saved, but what it was told can. A resumed search starts over, gets its old
answers from the memos at almost no cost, and so reaches the first new question in the same state.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from layerwise.runtime.snapshots import Snapshot, State, as_state, under, values_in
from layerwise.search.memo import Memo, PacedMemo
from layerwise.search.victim import Victim


class SavedAnswers:
    def __init__(self, snapshot: Snapshot, victim: Victim, helpers: dict[str, Memo]) -> None:
        self.snapshot, self.noises = snapshot, victim.fixed
        self.memos = victim.memos() | helpers
        state = snapshot.restore()
        self.finished: dict[str, list[Any]] = values_in(state) or {}
        """For searches that would be slow to start over: their results, in what JSON can hold."""
        for number, noise in enumerate(self.noises):
            noise.tables = under(f"noise {number}", state)
        for name, memo in self.memos.items():
            memo.adopt(name, state)

    def step_done(self) -> None:
        self.snapshot.step_done(self._state)

    def _state(self) -> State:
        state = as_state(self.finished)
        for name, memo in self.memos.items():
            state |= memo.tensors(name)
        for number, noise in enumerate(self.noises):
            state |= {f"noise {number}/{name}": table for name, table in noise.tables.items()}
        return state


@contextmanager
def saving_answers(
    snapshot: Snapshot, victim: Victim, helpers: dict[str, Memo] | None = None
) -> Iterator[SavedAnswers]:
    """Restores the victim's memos and `helpers`, and saves them as they grow.

    Enter it after `victim.forget()`, and after seeding.
    """
    saved = SavedAnswers(snapshot, victim, helpers or {})
    paced = [memo for memo in saved.memos.values() if isinstance(memo, PacedMemo)]
    for memo in paced:
        memo.after_growing = saved.step_done
    try:
        yield saved
    finally:
        # The cycle would keep gigabytes alive, since jobs seldom collect garbage.
        for memo in paced:
            memo.after_growing = None
