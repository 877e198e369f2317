"""Which column a name stands for: a source's, or an alias of the select list."""

from collections.abc import Sequence

from sqlglot import exp

from airflow_ol_ext.sql._core.context import Context
from airflow_ol_ext.sql._core.names import Name
from airflow_ol_ext.sql._core.relations import Rest
from airflow_ol_ext.sql._core.scopes import Alias, AliasRank, Scope, Source
from airflow_ol_ext.sql._core.values import CONSTANT, Value
from airflow_ol_ext.sql._expressions.evaluate import value_of
from airflow_ol_ext.sql._expressions.functions import CALLED_BY_NAME, KEEPS_FIELDS, function_name, is_aggregate
from airflow_ol_ext.sql._expressions.owners import column_in, column_of_one, is_known, known_column, possible_column
from airflow_ol_ext.sql._expressions.structs import OrderedFields, named_field
from airflow_ol_ext.sql._quirks import Quirks, words

_PARTS = ("catalog", "db", "table", "this")

_DATE_PARTS = words("""
    MILLENNIUM CENTURY DECADE YEAR YEARS ISOYEAR QUARTER QUARTERS MONTH MONTHS WEEK WEEKS ISOWEEK ISO_WEEK WEEKISO
    WEEKDAY DAY DAYS DAYOFWEEK DAYOFYEAR EPOCH HOUR HOURS MINUTE MINUTES SECOND SECONDS MILLISECOND MILLISECONDS
    MICROSECOND MICROSECONDS NANOSECOND NANOSECONDS
    YRS QTRS MONS HRS MINS SECS MSEC USEC NSEC DAYOFMONTH DAYOFWEEKISO DOW_ISO ISODOW WEEKOFYEAR WOY YEAROFWEEK TZOFFSET
    EPOCH_SECOND EPOCH_SECONDS EPOCH_MILLISECOND EPOCH_MILLISECONDS EPOCH_MICROSECOND EPOCH_NANOSECOND
""")
_LESS_CERTAIN_PARTS = words("""
    Y YY YYYY YR Q QQ QTR M MM MON W WK WW DW D DD DOW DOY DY H HH HR MI MIN N S SS SEC MS MCS US NS
    DATE TIME DATETIME TIMESTAMP
""")
"""As likely to be the names of columns."""

_WITH_TWO_VALUES = words("""
    DATEADD DATE_ADD DATE_SUB DATEDIFF DATE_DIFF DATEDIFF_BIG DATE_BUCKET DATETIME_DIFF TIMEADD TIMEDIFF TIMESTAMPADD
    TIMESTAMPDIFF TIMESTAMP_ADD TIMESTAMP_DIFF
""")
_WITH_ONE_VALUE = words("DATENAME DATEPART DATE_PART DATETRUNC DATE_TRUNC GET_FORMAT PGDATE_PART")
_WITH_PART_LAST = words("TRUNC LAST_DAY")

_SEQUENCE_FIELDS = words("NEXTVAL CURRVAL")
_HIERARCHY_WORDS = words("LEVEL CONNECT_BY_ISLEAF CONNECT_BY_ISCYCLE")
_NORMAL_FORMS = words("NFC NFD NFKC NFKD")
_WEEKDAYS = words("SUNDAY MONDAY TUESDAY WEDNESDAY THURSDAY FRIDAY SATURDAY")
_SUSPECTS = _NORMAL_FORMS | _WEEKDAYS | _DATE_PARTS | _LESS_CERTAIN_PARTS | _SEQUENCE_FIELDS | _HIERARCHY_WORDS


def _aliases_come_first(scope: Scope) -> bool:
    """After ``SELECT a + b AS a``, ``ORDER BY a`` means the alias, but ``ORDER BY SUM(a)`` the column."""
    if scope.alias_rank is not AliasRank.FIRST:
        return False
    return scope.context.quirks.aliases_beat_columns or not scope.before_grouping


def _beats_unknown_columns(alias: Alias, scope: Scope) -> bool:
    """After ``SELECT SUM(a) AS b``, the ``b`` of ``WHERE b``, ``GROUP BY b`` or ``MAX(b)`` can only be a column."""
    if scope.alias_rank is AliasRank.LAST:
        return False
    return not (scope.before_grouping and needs_grouping(alias.expression, scope))


def _macro_value(name: Name, scope: Scope) -> Value | None:
    """ClickHouse's aliases may be used before they are made, and those of WITH in subqueries too."""
    owner = next((level for level in scope.outwards() if name.key in level.macros), None)
    if owner is None or (owner is not scope and owner.row):
        return None
    if name.key not in scope.macro_values:
        scope.macro_values[name.key] = None  # Inside its own expression, the name is a column.
        scope.macro_values[name.key] = value_of(owner.macros[name.key], scope)
    return scope.macro_values[name.key]


def needs_grouping(expression: exp.Expr, scope: Scope) -> bool:
    """Whether it holds an aggregate or a window, itself or by way of an alias that was asked about before it."""
    answers = scope.needing_grouping
    if id(expression) not in answers:
        answers[id(expression)] = any(_is_grouped(node, scope) for node in expression.walk(prune=_is_query))
    return answers[id(expression)]


def _is_grouped(node: exp.Expr, scope: Scope) -> bool:
    if type(node) is not exp.Column:
        return isinstance(node, exp.Window) or is_aggregate(node)
    key = scope.context.name(node).key
    if node.table or key not in scope.aliases or any(relation.known(key) for relation in scope.row):
        return False
    return scope.needing_grouping.get(id(scope.aliases[key].expression), False)


def hidden_by(alias: Name, scope: Scope) -> Rest | None:
    """``SELECT a AS old, b AS a FROM t`` shows that ``t`` has an ``a``, though no schema says so."""
    shown = [
        rest
        for relation in scope.row
        for rest in relation.rests
        if alias.key not in rest.lacks and any(store.has_shown(alias) for store, _, _ in rest.by_name)
    ]
    return shown[0] if len(shown) == 1 else None


def _own_name_in(alias: Alias, name: Name, context: Context) -> exp.Column | None:
    """The ``a`` in ``TRIM(a) AS a``."""
    for node in alias.expression.walk(prune=_is_query):
        if isinstance(node, exp.Column) and context.name(node).key == name.key:
            return node
    return None


def _is_query(node: exp.Expr) -> bool:
    return isinstance(node, exp.Query)


def path_of(column: exp.Expr, context: Context) -> list[Name]:
    """``t.s.a`` as three names. Which of them are tables, columns and fields is for the scope to say."""
    args = column.args
    if not args.get("table"):
        return [context.name(args["this"])]
    return [context.name(part) for key in _PARTS if (part := args.get(key)) and type(part) is not exp.Star]


def column_value(node: exp.Expr, scope: Scope) -> Value:
    context = scope.context
    path = path_of(node, context)
    if is_suspect(path[-1].text.upper(), context.quirks) and _is_no_column(node, path[-1], scope):
        return CONSTANT
    if scope.may_see_macros and len(path) == 1 and (value := _macro_value(path[0], scope)):
        return value
    if len(path) == 1 and path[0].key not in scope.aliases and (column := known_column(scope.row, path[0], context)):
        return column.value  # By far the most common case.
    return path_value(path, node, scope)


def path_value(path: Sequence[Name], node: exp.Expr, scope: Scope) -> Value:
    """Search from the innermost query outwards, as a correlated subquery does."""
    if len(path) > 1:
        return _qualified(path, scope) or _field_of_column(path, node, scope)
    for level in scope.outwards():
        if value := _bare(path[0], node, level):
            return value
    if not (scope.context.quirks.quotes_make_strings and isinstance(node, exp.Column) and node.this.args.get("quoted")):
        scope.context.lacks(path[0].text, "no table in scope has this column")
    return CONSTANT


def _qualified(path: Sequence[Name], scope: Scope) -> Value | None:
    """``t.a``, ``db.t.a`` or ``t.s.field``."""
    keys = [name.key for name in path]
    for level in scope.outwards():
        for length in range(len(path) - 1, 0, -1):
            if sources := level.sources_named(keys[:length]):
                if length == 1 and _is_hidden(sources[0], path[0]):
                    return named_field(_in_sources(sources, [path[0], path[0]], scope.context), path[1:], scope.context)
                column = _in_sources(sources, path[: length + 1], scope.context)
                return named_field(column, path[length + 1 :], scope.context)
    return None


def _is_hidden(source: Source, name: Name) -> bool:
    return source.hidden_by_column and bool(source.relation.known(name.key) or source.relation.possible(name.key))


def _field_of_column(path: Sequence[Name], node: exp.Expr, scope: Scope) -> Value:
    """``s.field``, where no table is called ``s``."""
    context, first = scope.context, path[0]
    if nested := known_column(scope.row, context.spell(_dotted(path), quoted=True), context):
        return nested.value  # ClickHouse lists a Nested column as "n.a".
    if first.text.upper() in context.quirks.pseudo_columns:
        return CONSTANT
    may_be_column = context.quirks.dotted_fields and not _is_table_up_the_pipe(first, node, scope)
    if may_be_column or is_known(first, scope) or first.key in scope.aliases:
        return named_field(path_value([first], node, scope), path[1:], context)
    context.doubt(_dotted(path), "no table in scope has this name", hides_tables=context.quirks.joins_by_naming)
    return CONSTANT


def _is_table_up_the_pipe(name: Name, use: exp.Expr, scope: Scope) -> bool:
    """sqlglot makes a CTE of each pipe operator, which hides the aliases of the tables before it."""
    if not any(key.startswith("__tmp") for source in scope.sources for key in source.keys):
        return False
    return any(table.alias_or_name.lower() == name.text.lower() for table in use.root().find_all(exp.Table))


def _is_no_column(node: exp.Expr, name: Name, scope: Scope) -> bool:
    """A column or an alias that is known to exist beats a keyword, but not a date part."""
    if _is_date_part(node):
        return True
    return _is_keyword(node, scope.context.quirks) and name.key not in scope.aliases and not is_known(name, scope)


def _in_sources(sources: Sequence[Source], path: Sequence[Name], context: Context) -> Value:
    name = path[-1]
    if column := column_in([source.relation for source in sources], name, context):
        return column.value
    if struct := sources[0].relation.known(path[-2].key):
        return named_field(struct[0].value, [name], context)
    if element := sources[0].element:
        return element.column(name).value
    context.lacks(_dotted(path), f"{_dotted(path[:-1])} has no such column")
    return CONSTANT


def _bare(name: Name, node: exp.Expr, scope: Scope) -> Value | None:
    context = scope.context
    alias = scope.aliases.get(name.key)
    if alias and _aliases_come_first(scope):
        return alias.value
    if column := known_column(scope.row, name, context):
        return column.value
    if alias and _beats_unknown_columns(alias, scope):
        # In "TRIM(t.a) AS a" the table is shown to have a column of the alias's name, and the column wins.
        namesake = _own_name_in(alias, name, context)
        if namesake is None:
            return alias.hides.column(name).value if alias.hides and scope.before_grouping else alias.value
        if namesake.args.get("table"):
            return column_value(namesake, scope)
    sources = scope.sources_named([name.key])
    if sources and not _is_hidden(sources[0], name) and _means_whole_row(sources[0], node, scope):
        row = sources[0].relation
        return (OrderedFields(row.items) if context.quirks.structs_by_position else row).as_struct()
    if element := _element_shown_to_have(name, node, scope):
        return element.column(name).value
    if column := possible_column(scope.row, name, context):
        _mention_further_out(name, scope)
        return column.value
    if alias:
        is_outermost = not (scope.parent and any(level.row for level in scope.parent.outwards()))
        if scope.alias_rank is AliasRank.LAST and is_outermost and not context.quirks.is_guess:
            context.faults.add(f"{name.text}: only an alias has this name, and it cannot be used here")
        return alias.value
    return _field_of_element(name, node, scope)


def _element_shown_to_have(name: Name, use: exp.Expr, scope: Scope) -> Rest | None:
    """In ``SELECT sku FROM orders, UNNEST(items) AS i WHERE i.sku > 0``, a ``sku`` of ``orders`` would be ambiguous."""
    if not scope.context.quirks.unnest_spreads_structs or not any(source.element for source in scope.sources):
        return None
    if scope.qualified is None:
        columns = use.parent_select.find_all(exp.Column) if use.parent_select else ()
        paths = [path_of(column, scope.context) for column in columns if column.table and not column.is_star]
        scope.qualified = {(path[0].key, path[1].key) for path in paths}
    shown = [each.element for each in scope.sources if each.element and (*each.keys, name.key) in scope.qualified]
    return shown[0] if shown else None


def _mention_further_out(name: Name, scope: Scope) -> None:
    """If a subquery's unknown columns turn out to lack the name, it is the enclosing query's."""
    for level in scope.parent.outwards() if scope.parent else ():
        for relation in level.row:
            scope.context.mentions.add_in(relation, name)


def _dotted(path: Sequence[Name]) -> str:
    return ".".join(name.text for name in path)


def _means_whole_row(source: Source, use: exp.Expr, scope: Scope) -> bool:
    """Whether a name that is also a source's stands for its row, where no source is known to have such a column.

    ``TO_JSON(t)`` is a row. ``SELECT country FROM country`` and ``SELECT SUM(s) FROM sales s`` read columns.
    """
    rule = scope.context.quirks.whole_rows
    if rule in ("never", "always"):
        return rule == "always"
    user = use.parent
    if user is None or not any(relation.rests for relation in scope.row):
        return True
    if "JSON" in function_name(user) or (isinstance(user, exp.Paren) and isinstance(user.parent, exp.Dot)):
        return True
    could_take_row = type(user) in KEEPS_FIELDS or isinstance(user, exp.Select | exp.Cast | exp.Is | exp.Anonymous)
    return rule == "where plausible" and source.aliased and could_take_row


def _field_of_element(name: Name, node: exp.Expr, scope: Scope) -> Value | None:
    """The ``sku`` of ``FROM UNNEST(items) AS i``, unless ``i`` is shown to be no struct."""
    elements = [source.element for source in scope.sources if source.element and not _is_scalar(source, node, scope)]
    if not elements or (scope.parent and is_known(name, scope.parent)):
        return None
    if scope.parent and all(_is_named_in(source, node, scope) for source in scope.sources):
        elements += [rest for level in scope.parent.outwards() for row in level.row for rest in row.possible(name.key)]
    return column_of_one(elements, name, scope.context).value


def _is_named_in(source: Source, use: exp.Expr, scope: Scope) -> bool:
    """In ``FROM UNNEST(items) AS i WHERE i.sku = wanted``, a name without ``i.`` may well be the outer table's."""
    columns = use.parent_select.find_all(exp.Column) if use.parent_select else ()
    qualifiers = [column.parts[0] for column in columns if column.table]
    return any((scope.context.name(qualifier).key,) == source.keys for qualifier in qualifiers)


def _is_scalar(source: Source, use: exp.Expr, scope: Scope) -> bool:
    """Whether the query compares the element or computes with it, as in ``WHERE i > 0``."""
    columns = use.parent_select.find_all(exp.Column) if use.parent_select else ()
    operands = [column for column in columns if not column.table and _takes_scalars(column.parent)]
    return any((scope.context.name(operand).key,) == source.keys for operand in operands)


def _takes_scalars(user: exp.Expr | None) -> bool:
    if isinstance(user, exp.Binary | exp.In | exp.Between):
        return True
    could_take_struct = type(user) in KEEPS_FIELDS or isinstance(user, exp.Anonymous | exp.Count | exp.Struct)
    return isinstance(user, exp.Func) and not could_take_struct and "JSON" not in function_name(user)


def is_suspect(word: str, quirks: Quirks) -> bool:
    """Whether an upper-case word is ever anything but a column. Few are, so this spares the other tests."""
    return word in _SUSPECTS or word in quirks.keywords or word in quirks.pseudo_columns


def _is_keyword(column: exp.Expr, quirks: Quirks) -> bool:
    """``SYSDATE``, ``t.ROWID``, ``seq.NEXTVAL``, and ``LEVEL`` under CONNECT BY."""
    word = column.name.upper()
    if column.this.args.get("quoted"):
        return word.startswith("$") and word in quirks.pseudo_columns
    if column.args.get("table"):
        return word in _SEQUENCE_FIELDS or word in quirks.pseudo_columns
    if word in _NORMAL_FORMS:
        return column.parent is not None and function_name(column.parent).startswith("NORMALIZE")
    if word in _WEEKDAYS:
        return isinstance(column.parent, exp.Week)
    if word in _HIERARCHY_WORDS:
        return bool(column.parent_select and column.parent_select.args.get("connect"))
    return word in quirks.keywords or word in quirks.pseudo_columns


def _is_date_part(column: exp.Expr) -> bool:
    """The ``day`` of ``DATEADD(day, 1, d)``."""
    if not _certainty(column) or column.this.args.get("quoted"):
        return False
    call = column.parent
    if call is not None and type(call) in CALLED_BY_NAME:
        return column is _date_part_of(call.name.upper(), call.expressions)
    return column.arg_key in ("unit", "part")


def _date_part_of(function: str, arguments: list[exp.Expr]) -> exp.Expr | None:
    """Most dialects put it first, and BigQuery last."""
    if function in _WITH_PART_LAST:
        return arguments[1] if len(arguments) > 1 and len(arguments[1].name) > 1 else None
    if function in _WITH_ONE_VALUE or (function in _WITH_TWO_VALUES and len(arguments) > 2):
        return max(arguments[0], arguments[-1], key=_certainty)
    return None


def _certainty(argument: exp.Expr) -> int:
    """How surely an argument is a date part."""
    word = "" if argument.args.get("table") else argument.name.upper()
    if word not in _DATE_PARTS and word not in _LESS_CERTAIN_PARTS:
        return 0
    return 3 if argument.is_string else 2 if word in _DATE_PARTS else 1
