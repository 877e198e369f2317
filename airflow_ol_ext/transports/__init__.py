"""Ways to deliver events. Each works from Python, and in Airflow by its dotted name. Nothing here imports Airflow."""

from typing import TYPE_CHECKING

from airflow_ol_ext._lazy import lazy_exports

if TYPE_CHECKING:
    from airflow_ol_ext.store._transport import StoreTransport
    from airflow_ol_ext.transports._base import DeliveryError, InsecureTlsWarning
    from airflow_ol_ext.transports._http.transport import HttpTransport
    from airflow_ol_ext.transports._local import AccumulatingTransport, ConsoleTransport, NoopTransport
    from airflow_ol_ext.transports._spool.transport import SpoolTransport
    from airflow_ol_ext.transports._transformer import ScrubbingTransformer
else:
    __getattr__ = lazy_exports(
        __name__,
        {
            "_base": "DeliveryError InsecureTlsWarning",
            "_http.transport": "HttpTransport",
            "_local": "AccumulatingTransport ConsoleTransport NoopTransport",
            "_spool.transport": "SpoolTransport",
            ".store._transport": "StoreTransport",  # It is built on the graph, and so lives above this package.
            "_transformer": "ScrubbingTransformer",
        },
    )

__all__ = [
    "AccumulatingTransport",
    "ConsoleTransport",
    "DeliveryError",
    "HttpTransport",
    "InsecureTlsWarning",
    "NoopTransport",
    "ScrubbingTransformer",
    "SpoolTransport",
    "StoreTransport",
]
