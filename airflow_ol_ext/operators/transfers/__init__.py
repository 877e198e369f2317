"""The operators that move data from one system to another."""

from airflow_ol_ext.operators.transfers import amazon, azure, common, databases, google, snowflake

ENTRIES = {
    name: entry
    for module in (amazon, azure, common, databases, google, snowflake)
    for name, entry in module.TRANSFERS.items()
}
