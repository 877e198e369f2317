"""From the name of a table or a file to its store."""

import re

from sqlglot import exp

from airflow_ol_ext.sql._core.context import Context
from airflow_ol_ext.sql._core.relations import Relation, Rest
from airflow_ol_ext.sql._core.scopes import Scope
from airflow_ol_ext.sql._core.session import Parts
from airflow_ol_ext.sql._core.stores import Store
from airflow_ol_ext.sql._core.values import NO_ORIGINS
from airflow_ol_ext.sql._expressions.functions import function_name
from airflow_ol_ext.sql._model import Dataset
from airflow_ol_ext.sql._parsing.lexing.tokens import JINJA, SHELL_VARIABLE
from airflow_ol_ext.sql._parsing.script import NamePart, name_parts
from airflow_ol_ext.sql._quirks import words

_TAKE_A_NAME = ("IDENTIFIER", "DYNAMIC_IDENTIFIER", "TABLEFROMROWS", "TABLE_CHANGES", "QUERY_TABLE")
_NAME_PART = r'"([^"]+)"|`([^`]+)`|([^."`]+)'
_NAME = r'(?:"[^"]+"|`[^`]+`|[\w$]+)(?:\.(?:"[^"]+"|`[^`]+`|[\w$]+))*'

_PATH_POSITIONS = {
    **dict.fromkeys(
        words("""
            READ_CSV READ_CSV_AUTO READ_PARQUET PARQUET_SCAN READ_JSON READ_JSON_AUTO READ_NDJSON READ_NDJSON_AUTO
            READ_JSON_OBJECTS READ_AVRO READ_XLSX READ_TEXT READ_BLOB ST_READ DELTA_SCAN ICEBERG_SCAN
            READ_FILES CLOUD_FILES S3 GCS URL FILE HDFS DELTALAKE ICEBERG HUDI
        """),
        0,
    ),
    **dict.fromkeys(words("S3CLUSTER URLCLUSTER HDFSCLUSTER FILECLUSTER"), 1),
}


def parts_of(node: exp.Expr) -> Parts:
    """The parts of a table's name, even one in a string: ``IDENTIFIER('s.t')``, ``TABLE('s.t')``. Else none."""
    if isinstance(node, exp.Table) and (parts := name_parts(node)):
        return parts if parts[-1].text else ()
    call = node if isinstance(node, exp.TableFromRows) else node.this
    if not isinstance(call, exp.Expr) or function_name(call) not in _TAKE_A_NAME:
        return ()
    name = next(call.iter_expressions(), None)
    if name is None or not name.is_string or not re.fullmatch(_NAME, name.name):
        return ()
    return tuple(
        NamePart(part[part.lastindex or 0], part.lastindex != 3) for part in re.finditer(_NAME_PART, name.name)
    )


def keys_of(parts: Parts, context: Context) -> tuple[str, ...]:
    """What may qualify its columns. Oracle's ``t@link.example`` answers to ``t``."""
    keys = []
    for text, quoted in parts:
        at = -1 if quoted else text.find("@", 1)
        if text:
            keys.append(context.spell(text[:at] if at > 0 else text, quoted=quoted).key)
        if at > 0:
            break
    return tuple(keys)


def stored_table(parts: Parts, context: Context) -> Store:
    session, path = context.session, context.statement.search_path
    if session.is_temporary_name(parts) and not session.temporary(parts, path):
        message = "this temporary table was made outside the script, so its sources are not known"
        context.doubt(parts[-1].text, message, hides_tables=True)
        session.add(parts, path, Store(Dataset((parts[-1].text,)), transient=True), temporary=True)
    return session.table(parts, path)


def stored_file(location: str, context: Context) -> Store:
    if not re.search(rf"{SHELL_VARIABLE}|{JINJA}|&\{{|^@.*&\w", location):
        return context.session.location(location)
    context.doubt("location", "the file's location is only known at run time", hides_tables=True)
    return Store(Dataset(("that file",), "location"), transient=True)


def file_relation(node: exp.Expr, scope: Scope) -> Relation | None:
    """The rows of ``@stage/a``, ``parquet.`/a``` or ``read_csv(['a', 'b'])``. None if ``node`` reads no file."""
    path = path_in(parts_of(node), scope.context)
    locations = [path] if path else locations_of(node.this)
    if not locations:
        return None
    files = [scope.context.read(stored_file(location, scope.context)) for location in locations]
    if len(files) == 1:
        return files[0]
    return Relation([Rest(locations[0], NO_ORIGINS.union(*[file.origins() for file in files]))])


def path_in(name: Parts, context: Context) -> str | None:
    """The path of Spark's ``parquet.`/lake/a```."""
    is_path = (
        len(name) == 2
        and name[0].text.lower() in context.quirks.file_formats
        and not {"/", "."}.isdisjoint(name[1].text)
    )
    return name[1].text if is_path else None


def locations_of(node: object) -> list[str]:
    if not isinstance(node, exp.Expr):
        return []
    if node.is_string and not isinstance(node.parent, exp.TableFromRows):
        return [node.name]
    position = _PATH_POSITIONS.get(function_name(node))
    if position is None:
        return []
    arguments = [argument for argument in node.iter_expressions() if not isinstance(argument, exp.Identifier)]
    if position >= len(arguments):
        return []
    argument = arguments[position]
    paths = argument.expressions if isinstance(argument, exp.Array) else [argument]
    return [path.name for path in paths] if all(path.is_string for path in paths) else []
