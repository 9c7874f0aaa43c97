"""The exception hierarchy, which is the same in-process and over gRPC."""


class ScreenlensError(Exception):
    """The base class of every Screenlens error. Raised itself for an internal error."""

    code = "INTERNAL"
    """The name of the gRPC status that carries this error."""


class InvalidInput(ScreenlensError):
    """An image cannot be read, or an argument is out of range."""

    code = "INVALID_ARGUMENT"


class LimitExceeded(ScreenlensError):
    """An input is over a documented limit, or the server is overloaded."""

    code = "RESOURCE_EXHAUSTED"


class Overloaded(LimitExceeded):
    """The server is at capacity, or the API key is over its rate limit. The call may be retried.

    `retry_after` is the suggested delay in seconds.
    """

    def __init__(self, message: str, retry_after: float = 0) -> None:
        super().__init__(message)
        self.retry_after = retry_after
        """In seconds."""


class Unauthenticated(ScreenlensError):
    """The server requires an API key, and the call had none or an unknown one."""

    code = "UNAUTHENTICATED"


class Forbidden(ScreenlensError):
    """The call writes, and the API key has only the read scope."""

    code = "PERMISSION_DENIED"


class NotFound(ScreenlensError):
    """A file, screen or library does not exist."""

    code = "NOT_FOUND"


class Unusable(ScreenlensError):
    """The library, a model or the installation must be repaired before this call can succeed."""

    code = "FAILED_PRECONDITION"


class Unavailable(ScreenlensError):
    """The server is unreachable or not ready, or the library is busy. The call may be retried."""

    code = "UNAVAILABLE"


class DeadlineExceeded(ScreenlensError):
    """The call exceeded its timeout."""

    code = "DEADLINE_EXCEEDED"


INPUT_ERRORS = (InvalidInput, LimitExceeded)
"""The errors that fail a single input of a batch, and not the batch."""


def create_error_from_status(code: str, message: str) -> ScreenlensError:
    """Return the error for the gRPC status name `code`, or a `ScreenlensError` if there is none."""
    for error_class in ScreenlensError.__subclasses__():
        if error_class.code == code:
            return error_class(message)
    return ScreenlensError(message)
