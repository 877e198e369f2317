"""What transports raise and warn."""

from __future__ import annotations

from collections.abc import Iterator


class DeliveryError(RuntimeError):
    """An event was not delivered. ``status`` is the backend's last HTTP status, or None if it gave none."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status


class InsecureTlsWarning(UserWarning):
    """The backend's certificate will not be checked."""


def causes(error: BaseException | None) -> Iterator[BaseException]:
    while error is not None:
        yield error
        error = error.__cause__ or error.__context__
