"""Why a request was turned down. Pages, API and commands all show the message as it is."""


class Refused(Exception):
    status = 400
    retry_after: int | None = None

    @property
    def headers(self) -> dict[str, str]:
        return {} if self.retry_after is None else {"Retry-After": str(self.retry_after)}


class Invalid(Refused):
    status = 400


class Unauthenticated(Refused):
    status = 401

    @property
    def headers(self) -> dict[str, str]:
        return {"WWW-Authenticate": "Bearer"}


class Forbidden(Refused):
    status = 403


class NotFound(Refused):
    status = 404


class TooSlow(Refused):
    status = 408


class Conflict(Refused):
    status = 409


class TooLarge(Refused):
    status = 413


class Unsupported(Refused):
    status = 415


class Busy(Refused):
    status = 429
    retry_after = 1


class Unavailable(Refused):
    status = 503
    retry_after = 2
