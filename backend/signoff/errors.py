"""Failures that carry a message for a person and a code for a program."""


class SignoffError(Exception):
    """Something went wrong in a way that we can explain. Its message holds no secret."""

    code = "failed"

    def __init__(self, message: str, *, code: str | None = None) -> None:
        super().__init__(message)
        self.message = message
        if code is not None:
            self.code = code


class Problem(SignoffError):
    """The work failed, and that is its outcome."""


class Refused(Problem):
    """We will not do this, and nothing was done."""

    code = "refused"


class Stale(Problem):
    """The world has changed since the preview, and nothing was done."""

    code = "stale"


class Uncertain(Problem):
    """The action may or may not have happened."""

    code = "unknown"


class NotFound(Problem):
    """There is no such thing, or it is another team's."""

    code = "not_found"


class Forbidden(Problem):
    """This person may not do that."""

    code = "forbidden"


class Conflict(Problem):
    """It is too late for that: someone or something came first."""

    code = "conflict"


class Unavailable(SignoffError):
    """Our own storage failed. It is no `Problem`, because it is never an outcome: the work goes on later."""

    code = "unavailable"
