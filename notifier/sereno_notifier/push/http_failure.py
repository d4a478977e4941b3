"""What a server's answer, or the lack of one, means. No text here holds an address, which may be a secret."""

import requests

from sereno.errors import cause_of
from sereno.text.catalogue import pushes
from sereno.text.message import Text
from sereno.text.vocabulary import Language
from sereno_notifier.push.failure import Cause, Failure


def failure_of(
    outcome: requests.Response | Exception | None, service: str, language: Language = Language.EN
) -> Failure:
    if isinstance(outcome, requests.HTTPError):
        outcome = outcome.response
    if isinstance(outcome, requests.ConnectionError | requests.Timeout):
        return Failure(
            Cause.UNREACHABLE, pushes.UNREACHABLE(service=service, cause=_root_cause(outcome)).worded(language)
        )
    if not isinstance(outcome, requests.Response) or outcome.ok:
        return Failure(Cause.OTHER, pushes.NOT_ACCEPTED(service=service).worded(language))
    status, asked = outcome.status_code, outcome.headers.get("Retry-After", "")
    if status in (401, 403, 407):
        return Failure(Cause.LOGIN, pushes.WRONG_LOGIN(service=service, status=status).worded(language))
    if status == 429:
        wait = float(asked) if asked.isdecimal() else 0.0
        return Failure(Cause.TOO_MANY, pushes.TOO_MANY(service=service).worded(language), wait)
    if status < 500:
        return Failure(Cause.REFUSED, pushes.REFUSED(service=service, status=status).worded(language))
    return Failure(Cause.OTHER, pushes.SERVER_ERROR(service=service, status=status).worded(language))


def _root_cause(error: BaseException) -> Text:
    """The system's own error. Those that wrap it name the URL."""
    if isinstance(error, requests.Timeout):
        return pushes.NO_ANSWER
    while inner := error.__cause__ or error.__context__:
        error = inner
    return cause_of(error) if isinstance(error, OSError) and error.strerror else type(error).__name__
