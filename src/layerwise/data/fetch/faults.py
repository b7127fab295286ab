"""What a failed download means, and what to do about it."""

import errno
import os
import ssl
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from email.utils import parsedate_to_datetime
from http import HTTPStatus
from pathlib import Path

lazy import httpx2
lazy from huggingface_hub import errors as hub_errors
lazy from huggingface_hub.utils import parse_ratelimit_headers

from layerwise.errors import PassingError, UserError
from layerwise.runtime.console import tell

NEEDS_NETWORK = (
    "If this machine has no network, run `layerwise fetch` with the same settings on one that has."
)
TRY_LATER = "Run the same command later; finished files are kept."
LOG_IN = "set HF_TOKEN, or run `hf auth login`"
TIMED_OUT = f"The server timed out. {TRY_LATER}"

PAUSES = (1, 2, 4, 8)
MOST_SECONDS_WAITED = 330
"""The hub counts requests in windows of five minutes."""


class BriefError(PassingError):
    """A fault that is worth waiting out within the job."""

    def __init__(self, message: str, seconds: float = 0) -> None:
        super().__init__(message)
        self.seconds = seconds


def patiently[Result](what: str, work: Callable[[], Result]) -> Result:
    """Repeats `work` after a brief fault, and explains a lasting one."""
    pauses, waited = iter(PAUSES), 0.0
    while True:
        try:
            return work()
        except Exception as error:
            if (fault := _fault_behind(error)) is None:
                raise
            if isinstance(fault, BriefError) and (pause := next(pauses, 0)):
                seconds = max(pause, fault.seconds)
                if (waited := waited + seconds) <= MOST_SECONDS_WAITED:
                    tell(f"Fetching {what} again in {seconds:.0f} s. {str(fault).split('. ')[0]}.")
                    time.sleep(seconds)
                    continue
            kind = PassingError if isinstance(fault, PassingError) else UserError
            raise kind(f"Cannot fetch {what}. {fault}") from error


def may_pass(status: int) -> bool:
    return status in (HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.TOO_MANY_REQUESTS) or status >= 500


def passing_status(status: int, seconds: float = 0) -> BriefError:
    wait = f", and asks to wait {seconds:.0f} s" if seconds else ""
    cause = "limits the rate of requests" if status == 429 else "is out of order"
    return BriefError(f"The server {cause} (HTTP {status}){wait}. {TRY_LATER}", seconds)


def lack_of_space(message: str) -> UserError | None:
    """By the system's words, since safetensors and pip pass on no error number."""
    for number, cause in ((errno.ENOSPC, "disk is full"), (errno.EDQUOT, "disk quota is used up")):
        if os.strerror(number) in message:
            return UserError(
                f"The {cause}. Make room in {Path.cwd()}, or work in another folder. "
                "`layerwise plan` gives the space that is needed."
            )
    return None


def _fault_behind(error: Exception) -> UserError | None:
    """Libraries wrap the telling error in vaguer ones."""
    if isinstance(error, UserError):
        return error if isinstance(error, BriefError) else None
    return next(filter(None, map(_fault, _chain(error))), None)


def _chain(error: BaseException | None) -> Iterator[BaseException]:
    while error:
        yield error
        error = error.__cause__ or error.__context__


def _fault(error: BaseException) -> UserError | None:
    match error:
        case httpx2.HTTPStatusError() | hub_errors.HfHubHTTPError():
            status = error.response.status_code
            if may_pass(status):
                return passing_status(status, _asked_wait(error.response.headers))
            if isinstance(error, hub_errors.HfHubHTTPError):
                return UserError(_hub_refusal(error))
            remedy = "Check your access to it" if status in (401, 403) else "Correct its `url`"
            reason = error.response.reason_phrase
            return UserError(f"The server answers HTTP {status} {reason}. {remedy}.")
        case hub_errors.OfflineModeIsEnabled():
            return UserError(f"HF_HUB_OFFLINE is set: unset it. {NEEDS_NETWORK}")
        case hub_errors.HFValidationError():
            return UserError("That is no hub id. Write it as OWNER/NAME.")
        case httpx2.UnsupportedProtocol() | httpx2.InvalidURL() | httpx2.TooManyRedirects():
            return UserError(f"The address leads nowhere ({error}). Correct it.")
        case httpx2.ConnectError() if any(
            isinstance(each, ssl.SSLCertVerificationError) for each in _chain(error)
        ):
            return UserError(
                f"The server's certificate is not trusted ({error}). If your site has its own "
                "authority, name its certificates in SSL_CERT_FILE."
            )
        case httpx2.ProxyError():
            return UserError(f"The proxy refuses ({error}). Check HTTPS_PROXY. {NEEDS_NETWORK}")
        # Not worth a second try: `audit` goes on without what cannot be fetched.
        case httpx2.ConnectError() | httpx2.ConnectTimeout():
            return UserError(f"The server cannot be reached ({error}). {NEEDS_NETWORK}")
        case httpx2.TimeoutException():
            return PassingError(TIMED_OUT)
        case httpx2.TransportError():
            return BriefError(f"The download was cut short ({error}). {TRY_LATER}")
    return lack_of_space(str(error))


def _hub_refusal(error: hub_errors.HfHubHTTPError) -> str:
    response = error.response
    logged_in = "authorization" in response.request.headers
    unauthorized = response.status_code == HTTPStatus.UNAUTHORIZED
    if logged_in and unauthorized:
        return f"The hub rejects your token as wrong or expired. Make a new one, then {LOG_IN}."
    if isinstance(error, hub_errors.GatedRepoError):
        then = "wait until access is granted to your token's account" if logged_in else LOG_IN
        return f"It is gated. Accept its licence on the hub, then {then}."
    if isinstance(error, hub_errors.RevisionNotFoundError):
        return "The hub has no such revision of it. Correct its `revision`."
    # The hub hides whether a private repository exists.
    if isinstance(error, hub_errors.RepositoryNotFoundError) or unauthorized:
        remedy = "use a token that may read it" if logged_in else LOG_IN
        return f"The hub shows nothing of that name. Check its id; if it is private, {remedy}."
    reason = error.server_message or response.reason_phrase
    return (
        f"The hub answers HTTP {response.status_code} ({reason}). Check on the hub that it is "
        "still offered, and that your token has the permission to read it."
    )


def _asked_wait(headers: httpx2.Headers) -> float:
    if (limit := parse_ratelimit_headers(headers)) and not limit.remaining:
        return float(limit.reset_in_seconds + 1)
    asked = headers.get("Retry-After", "")
    with suppress(ValueError):
        if asked.isdigit():
            return float(asked)
        return max(parsedate_to_datetime(asked).timestamp() - time.time(), 0)
    return 0
