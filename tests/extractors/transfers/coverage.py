"""Run as a module, this writes the tables of docs/reference/transfers.md from the entries."""

from pathlib import Path

from airflow_ol_ext.operators.transfers import ENTRIES

PAGE = Path(__file__).parents[3] / "docs" / "reference" / "transfers.md"
START, END = "<!-- generated -->\n", "<!-- end of generated -->\n"

RUN_FOR_REAL = {
    "CopyFromExternalStageToSnowflakeOperator": "moto, fakesnow",
    "FTPFileTransmitOperator": "an FTP server",
    "FTPToS3Operator": "an FTP server, moto",
    "FileTransferOperator": "local files",
    "GenericTransfer": "PostgreSQL, MariaDB, SQLite",
    "HttpToS3Operator": "an HTTP server, moto",
    "LocalFilesystemToS3Operator": "moto",
    "S3CopyObjectOperator": "moto",
    "S3ToFTPOperator": "moto, an FTP server",
    "S3ToMySqlOperator": "moto, MariaDB",
    "S3ToSFTPOperator": "moto, an SFTP server",
    "S3ToSqlOperator": "moto, PostgreSQL",
    "SFTPOperator": "an SFTP server",
    "SFTPToS3Operator": "an SFTP server, moto",
    "SqlToS3Operator": "PostgreSQL, moto",
    "TrinoToMySqlOperator": "Trino, MariaDB",
}
NOT_COVERED = {
    "The source is an API, a mailbox or a document store": [
        "FacebookAdsReportToGcsOperator",
        "GlacierToGCSOperator",
        "GoogleAdsToGcsOperator",
        "GoogleApiToS3Operator",
        "GoogleCalendarToGCSOperator",
        "ImapAttachmentToS3Operator",
        "MongoToGCSOperator",
        "MongoToS3Operator",
        "SalesforceToGcsOperator",
        "SalesforceToS3Operator",
    ],
    "One end is a Google spreadsheet": [
        "GCSToGoogleSheetsOperator",
        "GoogleSheetsToGCSOperator",
        "SQLToGoogleSheetsOperator",
    ],
    "A base class, which names no connection": [
        "AwsToAwsBaseOperator",
        "BaseSQLToGCSOperator",
        "BigQueryToSqlBaseOperator",
    ],
}


def tables():
    lines = ["| Operator | From | To | Column edges | Tested on |", "|---|---|---|---|---|"]
    for name, entry in sorted(ENTRIES.items(), key=lambda item: item[0].lower()):
        sources = _either(case.source.system.label for case in entry.cases)
        destinations = _either(case.destination.system.label for case in entry.cases)
        match = _either(case.match.__doc__.removesuffix(".") for case in entry.cases if case.match) or "None"
        lines.append(f"| `{name}` | {sources} | {destinations} | {match} | {RUN_FOR_REAL.get(name, 'mocks')} |")
    lines += ["", "| Not covered | Why |", "|---|---|"]
    lines += [f"| {', '.join(f'`{name}`' for name in names)} | {why} |" for why, names in NOT_COVERED.items()]
    return "\n".join(lines) + "\n"


def page():
    before, _, rest = PAGE.read_text().partition(START)
    return before + START + tables() + END + rest.partition(END)[2]


def _either(labels):
    return " or ".join(dict.fromkeys(labels))


if __name__ == "__main__":
    PAGE.write_text(page())
