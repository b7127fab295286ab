"""Licences, tokens and judges."""

from collections.abc import Iterator, Sequence

lazy from huggingface_hub import errors, get_hf_file_metadata, hf_hub_url

from layerwise.checks.findings import Finding, Work
from layerwise.errors import UserError
from layerwise.experiments.decoders.judge.server import Server
from layerwise.experiments.downloads.steps import FetchModel
from layerwise.settings.decoders import Endpoint


def check_blocked(work: Work, targets: Sequence[str]) -> Iterator[Finding]:
    blocked: dict[str, list[str]] = {}
    for target, causes in work.plan.causes.items():
        for cause in causes if target in targets or not targets else []:
            blocked.setdefault(cause, []).append(target)
    for cause, names in blocked.items():
        yield Finding("access", "FAIL", f"All or part of {', '.join(names)} cannot run: {cause}.")
    if not blocked:
        yield Finding("access", "ok", "No target lacks a licence, token, key or judge.")


def check_gated_models(work: Work) -> Iterator[Finding]:
    """Asks the hub whether the token opens each gated model that is not fetched yet."""
    sources = (run.spec.source for run in work.runs if isinstance(run.spec, FetchModel))
    for source in (each for each in sources if each.gated and each.hub):
        try:
            get_hf_file_metadata(hf_hub_url(source.hub, "config.json", revision=source.revision))
        except errors.RepositoryNotFoundError, errors.GatedRepoError:
            remedy = "Accept its licence on the hub, and log in as that user with `hf auth login`."
            yield Finding("token", "FAIL", f"Your token does not open {source.hub}. {remedy}")
        except Exception as error:
            later = f"({type(error).__name__}). `layerwise fetch` needs it."
            yield Finding("token", "FAIL", f"Cannot ask the hub about {source.hub} {later}")
        else:
            yield Finding("token", "ok", f"Your token opens {source.hub}.")


def check_endpoints(work: Work) -> Iterator[Finding]:
    """Asks each server that a job would use for one word."""
    for endpoint in dict.fromkeys(each for run in work.runs for each in run.settings_of(Endpoint)):
        question = [{"role": "user", "content": "Reply with the one word yes."}]
        request = {"model": endpoint.model, "messages": question, "max_tokens": endpoint.max_tokens}
        try:
            reply = Server(endpoint, retries=1).complete(request)
        except UserError as error:
            yield Finding("judge", "FAIL", str(error))
        else:
            if reply:
                yield Finding("judge", "ok", f"{endpoint.model} answers at {endpoint.url}.")
            else:
                yield Finding(
                    "judge",
                    "FAIL",
                    f"{endpoint.url} gives no reply. Check `model` and `max_tokens`.",
                )
