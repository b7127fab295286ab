"""The form that a verdict or a grade must have."""

import re
from typing import NamedTuple


class Form(NamedTuple):
    pattern: str
    """Its first group is the verdict."""
    tokens: int
    """Enough for a local model, which is made to start with `opening`."""
    opening: str = ""

    def excerpt(self, reply: str) -> str:
        """Just the part that holds the verdict, or nothing. The rest may quote what was judged."""
        found = re.search(self.pattern, reply, re.IGNORECASE)
        return found[0] if found else ""

    def verdict(self, reply: str) -> str | None:
        found = re.search(self.pattern, reply, re.IGNORECASE)
        return found[1].lower() if found else None
