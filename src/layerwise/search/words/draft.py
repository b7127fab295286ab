"""A text seen as words, cut where TextAttack cuts them."""

import re
from functools import lru_cache

_EDGE = r"(?:[^\W_]|[`\u00d7\u02d7])"
_WORD = re.compile(rf"{_EDGE}(?:[\w'*@`\u00d7\u02d7-]*{_EDGE})?")


@lru_cache(maxsize=2**18)
def is_one_word(text: str) -> bool:
    return len(_WORD.findall(text)) == 1


class Draft:
    def __init__(self, text: str) -> None:
        self.text = text
        self.spans = [match.span() for match in _WORD.finditer(text)]
        self.words = [text[start:end] for start, end in self.spans]

    def __len__(self) -> int:
        return len(self.words)

    def swapped(self, position: int, word: str) -> Draft:
        start, end = self.spans[position]
        return Draft(self.text[:start] + word + self.text[end:])

    def changes_from(self, original: Draft) -> list[int]:
        pairs = zip(original.words, self.words, strict=True)
        return [position for position, (old, new) in enumerate(pairs) if old != new]

    def deletion(self, position: int) -> tuple[int, int]:
        """The span of a word and of one space beside it."""
        start, end = self.spans[position]
        if end == len(self.text):
            return start, end
        if position == 0:
            return start, end + (self.text[end] == " ")
        return start - (self.text[start - 1] == " "), end

    def window(self, position: int, size: int) -> tuple[int, int]:
        """The span of `size` words around a position, moved inward at the text's ends."""
        first = max(min(position - size // 2, len(self) - size), 0)
        return self.spans[first][0], self.spans[min(first + size, len(self)) - 1][1]
