"""Errors that a user can mend."""

from collections.abc import Iterable
from difflib import get_close_matches


class UserError(ValueError):
    """A cause and its remedy, shown without a traceback."""


class MissingInputError(UserError):
    """Stops the targets that need the input, and no others."""


class NotRunError(UserError):
    """A missing licence, token or judge. What needs it is reported as not run; the rest runs."""


class PassingError(UserError):
    """A fault outside the job that may pass, such as a rate limit. The job is worth retrying."""


def printable(text: str) -> str:
    """Users' text must not steer the terminal."""
    return "".join(each if each.isprintable() else " " for each in text)


def suggest(name: str, known: Iterable[str]) -> str:
    """The remedy for a name that is not among `known`."""
    names = sorted(known)
    by_lower_case = {known_name.lower(): known_name for known_name in names}
    if close := get_close_matches(name.lower(), by_lower_case, n=1):
        return f"Did you mean '{by_lower_case[close[0]]}'?"
    return f"Choose from: {', '.join(names)}." if names else "None is defined."


def require_known(kind: str, name: str, known: Iterable[str]) -> None:
    names = list(known)
    if name not in names:
        raise UserError(f"Unknown {kind} '{name}'. {suggest(name, names)}")


def required[Value](value: Value | None, setting: str, user: str) -> Value:
    if value is None:
        raise UserError(f"The setting `{setting}` is missing, and {user} needs it.")
    return value
