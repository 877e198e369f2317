"""The door into openlineage-python's ``transform`` transport."""

import logging
from typing import TYPE_CHECKING, Any

from airflow_ol_ext.protocol.typed import typed_event
from airflow_ol_ext.protocol.wire import wire_form
from airflow_ol_ext.secrets import scrub_url
from airflow_ol_ext.secrets.event import EventScrubber, Policy
from airflow_ol_ext.transports._base import switch

if TYPE_CHECKING:
    from openlineage.client.transport.transform import EventTransformer
else:
    try:
        from openlineage.client.transport.transform import EventTransformer
    except ImportError:  # The oldest clients have no `transform` transport; `transform()` can still be called.
        EventTransformer = object

log = logging.getLogger(__name__)


class ScrubbingTransformer(EventTransformer):
    """Removes credentials and bound parameters from an event: from its SQL, its errors and any other text in it.

    Its one property, ``mask_literals``, also hides every literal in SQL and whatever an error message quotes.
    """

    def __init__(self, properties: dict[str, Any] | None = None) -> None:
        self.properties = properties or {}
        for key in self.properties.keys() - {"mask_literals"}:
            log.warning("ScrubbingTransformer ignores the unknown property %r. It knows: mask_literals.", key)
        try:
            self._mask_literals = switch("mask_literals", self.properties.get("mask_literals", False))
        except ValueError as error:  # Raising would cost every event.
            log.warning("ScrubbingTransformer: %s. It is taken as true.", error)
            self._mask_literals = True

    def transform(self, event: Any) -> Any:
        """Return the event without its secrets. The one given is not changed."""
        plain = wire_form(event)
        try:
            scrubbed = EventScrubber(plain, Policy(self._mask_literals)).scrubbed()
        except Exception as error:
            # Neither the secret nor the run's end may be lost to a fault here. The message might quote the event.
            log.error(
                "An OpenLineage event could not be scrubbed (%s), so it goes without facets.", type(error).__name__
            )
            scrubbed = _without_facets(plain)
        return event if scrubbed == plain else typed_event(scrubbed)


def _without_facets(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without_facets(item) for key, item in value.items() if not key.lower().endswith("facets")}
    if isinstance(value, list):
        return [_without_facets(item) for item in value]
    return scrub_url(value) if isinstance(value, str) else value
