"""What lets one class be built both from Python arguments and by openlineage-python's factory."""

from __future__ import annotations

import contextvars
import inspect
import logging
from typing import Any, TypeVar

from openlineage.client.transport import Config, Transport

log = logging.getLogger(__name__)

RETRIES_WANTED = contextvars.ContextVar("retries_wanted", default=True)
"""A spool turns this off during an outage: it will try again itself, and no task should wait through a back-off."""

AnyEvent = TypeVar("AnyEvent")
# The factory's own keys; and "transports", which the client adds to any config when OPENLINEAGE_URL is set.
_NOT_SETTINGS = ("type", "name", "priority", "transports")


class Settings(Config):
    """A transport's entry in a config, as the factory hands it over."""

    def __init__(self, values: dict[str, Any]) -> None:
        self.values = values

    @classmethod
    def from_dict(cls, params: dict[str, Any]) -> Settings:
        return cls({key: value for key, value in params.items() if key not in _NOT_SETTINGS})


class _BuiltEitherWay(type):
    def __call__(cls, *args: Any, **kwargs: Any) -> Any:
        if len(args) == 1 and isinstance(args[0], Settings) and issubclass(cls, BaseTransport):
            return super().__call__(**cls._arguments_from(dict(args[0].values)))
        return super().__call__(*args, **kwargs)


class BaseTransport(Transport, metaclass=_BuiltEitherWay):
    config_class = Settings

    @classmethod
    def _arguments_from(cls, settings: dict[str, Any]) -> dict[str, Any]:
        """In Airflow an error costs events. So an unknown key only warns, and the backend judges what is valid."""
        accepted = list(inspect.signature(cls.__init__).parameters.values())[1:]
        names = [parameter.name for parameter in accepted]
        for parameter in accepted:
            if parameter.default is parameter.empty and parameter.name not in settings:
                raise ValueError(f'{cls.__name__} needs the setting "{parameter.name}"')
        for key in settings.keys() - names:
            log.warning("%s ignores the unknown setting %r. It knows: %s.", cls.__name__, key, ", ".join(names))
        return {name: value for name, value in ({"validate": False} | settings).items() if name in names}

    def close(self, timeout: float = -1) -> bool:
        """Return whether nothing is left to send."""
        return True

    def __repr__(self) -> str:
        return f"{type(self).__name__}()"

    def __str__(self) -> str:
        return repr(self)
