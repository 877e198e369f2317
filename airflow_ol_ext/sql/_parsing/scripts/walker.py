"""Go through a script's blocks and routines, and have each statement read."""

import itertools
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from airflow_ol_ext._time_limit import stop_if_late
from airflow_ol_ext.sql._parsing.lexing.lexer import MAX_SCRIPT_TOKENS, tokenize
from airflow_ol_ext.sql._parsing.lexing.patterns import ENDS, Tokens, filled
from airflow_ol_ext.sql._parsing.lexing.tokens import (
    BREAK,
    CLIENT,
    PARAMETER,
    UNRENDERED,
    Source,
    Token,
    Unreadable,
)
from airflow_ol_ext.sql._parsing.limits import MAX_EMBEDDING
from airflow_ol_ext.sql._parsing.room import need_room
from airflow_ol_ext.sql._parsing.script import OF_SESSION, Action, Branch, Branches, Shadow, Statement, Unknown
from airflow_ol_ext.sql._parsing.scripts import routines, templates
from airflow_ol_ext.sql._parsing.scripts.blocks import Blocks
from airflow_ol_ext.sql._parsing.scripts.control import (
    Control,
    Effect,
    end_at_next_statement,
    end_at_semicolon,
    read_control,
    read_directive,
)
from airflow_ol_ext.sql._parsing.scripts.embedded import (
    Embedded,
    body_in_string,
    embedded_sql,
    read_client_command,
    read_prepare,
    sql_in_command,
)
from airflow_ol_ext.sql._parsing.scripts.routines import Form
from airflow_ol_ext.sql._parsing.scripts.signatures import read_definition
from airflow_ol_ext.sql._parsing.statements.clause import Clause, Context, ScriptState
from airflow_ol_ext.sql._parsing.statements.dispatch import Reader, read_statement
from airflow_ol_ext.sql._parsing.statements.preparing import NOT_RENDERED, note_setting, read_prepared
from airflow_ol_ext.sql._parsing.statements.variables import (
    read_condition,
    read_declaration,
    read_loop_head,
)
from airflow_ol_ext.sql._parsing.syntax import Syntax

_MAX_QUOTED = 60


class Transcript:
    def __init__(self) -> None:
        self.statements: list[Statement] = []
        self.script = 0
        """The position of the string that is being read."""
        self.tokens_left = MAX_SCRIPT_TOKENS

    def add_error(self, message: str) -> None:
        """For a whole text that is refused."""
        self.statements.append(Statement(len(self.statements), line=1, text="", error=message, script=self.script))


class Outcome(NamedTuple):
    actions: Sequence[Action] = ()
    error: str | None = None


def attempt(read: Callable[[], Sequence[Action] | None], source: Source, first: Token) -> Outcome:
    stop_if_late()
    try:
        return Outcome(read() or ())
    except Unreadable as error:
        return Outcome(error=error.reason + _place(error.near, source, first))
    except RecursionError:
        need_room()
        return Outcome(error="the statement is nested too deeply")
    except Exception as error:  # A fault of ours, too, must cost one statement only. Its message may quote the SQL.
        return Outcome(error=f"the statement could not be read because of an internal {type(error).__name__}")


def _place(near: Token | None, source: Source, first: Token) -> str:
    """Only a word or a mark is quoted: a literal may be a secret, and so may all the text of one."""
    if near is None:
        return ""
    can_quote = not source.is_literal and (near.is_word or len(near.key) == 1) and near.end > near.start
    word = f" near {near.text[:_MAX_QUOTED]!r}" if can_quote else ""
    line = source.line_of(near)
    return word + (f" on line {line}" if line != source.line_of(first) else "")


_TOO_DEEP = Outcome(error=f"SQL is embedded in SQL deeper than the limit of {MAX_EMBEDDING} levels")


class Place(NamedTuple):
    """Where in the script a walker is at work."""

    runs: bool = True
    has_lineage: bool = True
    branches: Branches = ()
    depth: int = 0
    may_not_hold: bool = False
    in_package: bool = False


def walk(context: Context, transcript: Transcript, place: Place) -> None:
    tokens = tokenize(context.source.text, context.syntax, transcript.tokens_left)
    transcript.tokens_left -= len(tokens)
    Walker(Clause(bound(tokens, context.state, context.syntax), context), transcript, place).walk()


def bound(tokens: Tokens, state: ScriptState, syntax: Syntax) -> Tokens:
    """``$1`` becomes the variable ``_1``. So does the first placeholder of dynamic SQL that has USING."""
    if state.routine is None:
        return tokens
    count, bound = itertools.count(1), list(tokens)
    for position, token in enumerate(tokens):
        if token.key == PARAMETER and token.text[1:].isdigit():
            bound[position] = replace(token, text=f":_{token.text[1:]}")
        elif token.key == PARAMETER and state.binds_by_position and token.text[0] in "?:":
            bound[position] = replace(token, text=f":_{next(count)}")
        elif token.key == PARAMETER and syntax.name == "mysql" and token.text[1:].isidentifier():
            bound[position] = replace(token, text=token.text.replace("@", f"@{OF_SESSION}"))
    return bound


class Walker:
    def __init__(self, cursor: Clause, transcript: Transcript, place: Place) -> None:
        self._cursor = cursor
        self._context = cursor.context
        self._transcript = transcript
        self._place = place
        self._blocks = Blocks(cursor.state)
        self._semicolons = cursor.syntax.semicolons
        self._first_uncaught = len(transcript.statements)
        self._labels: dict[str, int] = {}
        """The number of the statement that follows each."""
        self._subjects: dict[Branches, Tokens] = {}
        """What each open ``CASE a`` compares, by the branches around it."""
        self._tags: list[tuple[Token, int, Branch]] = []
        """Each open block of Jinja, with the number of branches around it. It is no scope, so not one of the blocks."""

    def walk(self) -> None:
        cursor = self._cursor
        while not cursor.done:
            start = cursor.position
            outcome = attempt(self._step, self._context.source, cursor.tokens[start])
            if outcome.error:  # In the scaffolding. A statement's own errors are already recorded.
                cursor.position = max(end_at_semicolon(cursor.tokens, cursor.position), start + 1)
                self._record(cursor.tokens[start : cursor.position], outcome)
        for tag, _, _ in self._tags[:1]:
            self._record([tag], Outcome(error=UNRENDERED))

    def _step(self) -> None:
        """Pass one statement, or one piece of the scaffolding between statements."""
        cursor = self._cursor
        if cursor.key in ENDS:
            if cursor.skip().key == BREAK:
                self._blocks.close_all()
        elif cursor.key == CLIENT:
            self._client_command(cursor.skip())
        elif word := templates.word_of(cursor.tokens[cursor.position]):
            self._tag(word)
        elif directive := read_directive(cursor):
            self._blocks.apply(Control(Effect.NONE) if self._blocks.declaring else directive)
        elif not (self._routine() or self._declaration() or self._control()):
            self._statement()

    def _client_command(self, command: Token) -> None:
        note_setting(command.text, self._context.state)
        if sql := sql_in_command(command.text):
            self._descend([command], Embedded(Source(sql, self._context.source.line_of(command)), is_body=True))
        else:
            self._record([command], Outcome(read_client_command(command.text)))

    def _tag(self, word: str) -> None:
        """Jinja where a statement may start. A block of whole statements is a branch like any other."""
        cursor = self._cursor
        if word in templates.OPENING and templates.tags_of(cursor.tokens, cursor.position):
            self._statement()
        elif word in templates.NEXT_ARM and self._tags:
            self._open_arm(cursor.skip(), self._close_arm())
        elif word in templates.CLOSING and self._tags:
            cursor.skip()
            self._close_arm()
        else:
            tag, opens = cursor.skip(), word in templates.OPENING and len(self._tags) < MAX_EMBEDDING
            is_known = opens or templates.NO_TEXT.fullmatch(word)
            self._record([tag], Outcome([NOT_RENDERED]) if is_known else Outcome(error=UNRENDERED))
            if opens:
                self._open_arm(tag)

    def _open_arm(self, tag: Token, earlier: tuple[int, ...] = ()) -> None:
        branch = Branch(next(self._context.state.branch_numbers), templates.word_of(tag) == "for", follows=earlier)
        self._tags.append((tag, len(self._blocks.branches), branch))

    def _close_arm(self) -> tuple[int, ...]:
        branch = self._tags.pop()[2]
        return (*branch.follows[-templates.MAX_ARMS :], branch.number)

    def _template(self, tokens: Tokens) -> None:
        """Each rendering of a statement is one arm. If one cannot be read, the others may be misread."""
        try:
            found = templates.renderings(tokens)
        except Unreadable:
            found = [tokens]
        outcomes = [self._attempt(each, read_statement) for each in found] or [Outcome()]
        if any(outcome.error for outcome in outcomes):
            self._record(tokens, Outcome(error=UNRENDERED))
            return
        earlier: tuple[int, ...] = ()
        for outcome in outcomes:
            self._open_arm(tokens[-1], earlier)
            self._record(tokens, Outcome([NOT_RENDERED, *outcome.actions]))
            earlier = self._close_arm()

    def _control(self) -> bool:
        control = read_control(self._cursor, self._context.syntax, in_block=bool(self._blocks))
        if control is None:
            return False
        self._blocks.apply(control)
        if control.effect is Effect.CLOSES and (uncovered := self._blocks.uncovered):
            end = self._cursor.tokens[self._cursor.position - 1]
            self._record([end], Outcome([Shadow(*each, ends=True) for each in uncovered]))
        if control.label:
            self._labels[control.label] = len(self._transcript.statements)
        if control.catches == "earlier":
            self._catch_earlier()
        elif control.catches:
            self._place = self._place._replace(may_not_hold=True)
        if control.condition:
            is_loop = control.condition[0].key in ("FOR", "FOREACH", "FORALL")
            outcome = self._attempt(control.condition, read_loop_head if is_loop else self._read_condition)
            if outcome.actions or outcome.error:
                self._record(control.condition, outcome)
        return True

    def _read_condition(self, clause: Clause) -> list[Action]:
        word, test, branches = clause.skip(), clause.rest(), self._blocks.branches
        if word.key in ("CASE", "IF"):
            self._subjects[branches[:-1]] = test if word.key == "CASE" else ()
        elif word.key == "WHEN" and (subject := self._subjects.get(branches[:-1])):
            test = filled("( {} ) IN ( {} )", word, subject, test)
        return read_condition(clause.over(test), branches[-1].number if branches and word.key != "CASE" else None)

    def _catch_earlier(self) -> None:
        statements, first = self._transcript.statements, self._first_uncaught
        statements[first:] = [statement._replace(may_not_hold=True) for statement in statements[first:]]
        self._first_uncaught = len(statements)

    def _declaration(self) -> bool:
        """In a DECLARE section, all up to BEGIN is one."""
        cursor = self._cursor
        if cursor.key == "DECLARE" and routines.starts_declare_section(cursor):
            cursor.skip()
            self._blocks.start_declarations()
        elif self._blocks.declaring and cursor.accept(routines.TIMING_POINT):
            self._blocks.start_declarations(of_new_block=True)
        elif self._blocks.declaring and cursor.at(*routines.NO_DECLARATIONS):  # BEGIN is missing.
            self._blocks.apply(Control(Effect.OPENS_BLOCK))
            return False
        elif self._blocks.declaring and not cursor.at("BEGIN|END", "< <"):
            tokens = cursor.take_to(end_at_semicolon(cursor.tokens, cursor.position))
            if embedded := embedded_sql(cursor.over(tokens)):
                self._descend(tokens, embedded)
            else:
                self._read(tokens, read_declaration)
        else:
            return False
        return True

    def _statement(self) -> None:
        cursor = self._cursor
        find_end = end_at_next_statement if self._semicolons == "optional" else end_at_semicolon
        tokens = cursor.take_to(find_end(cursor.tokens, cursor.position))
        if self._context.source.has_jinja and any(map(templates.word_of, tokens)):
            self._template(tokens)
        elif tokens[0].key == "PREPARE":
            self._read(tokens, read_prepare)
        elif embedded := embedded_sql(cursor.over(tokens)):
            self._descend(tokens, embedded)
        elif (outcome := self._attempt(tokens, read_statement)).error and self._lacks_semicolons(tokens):
            self._semicolons = "optional"
            cursor.position -= len(tokens)
            return
        else:
            self._record(tokens, outcome)
        if tokens[0].key == "GOTO":
            self._loop_back_to(tokens[-1].text.lower())
        self._blocks.end_statement()

    def _loop_back_to(self, label: str) -> None:
        """A jump to an earlier label makes a loop of all that lies between."""
        statements = self._transcript.statements
        first = self._labels.get(label, len(statements))
        if first == len(statements):
            return
        loop = statements[first].branches[:1]
        if not (loop and loop[0].is_loop):
            loop = (Branch(next(self._context.state.branch_numbers), is_loop=True),)
        for number in reversed(range(first, len(statements))):
            if statements[number].branches[:1] == loop:
                break
            statements[number] = statements[number]._replace(branches=loop + statements[number].branches)

    def _lacks_semicolons(self, tokens: Tokens) -> bool:
        """With no dialect given: whether what cannot be read as one statement starts with a whole one."""
        if self._semicolons != "unknown" or (end := end_at_next_statement(tokens, 0)) == len(tokens):
            return False
        line_of = self._context.source.line_of
        return line_of(tokens[end]) > line_of(tokens[end - 1]) and not self._attempt(tokens[:end], read_statement).error

    def _routine(self) -> bool:
        cursor, start = self._cursor, self._cursor.position
        routine = routines.read_routine_head(cursor, self._blocks.declaring)
        if routine is None:
            return False
        if self._place.depth >= MAX_EMBEDDING:
            self._record(cursor.tokens[start : cursor.position], _TOO_DEEP)
            return True
        state = cursor.state
        paths, variables = (state.search_path, state.after_commit, dict(state.savepoints)), len(state.variables)
        declared, tables, state.declared = state.declared, set(state.table_variables), set()
        body = routines.read_heading(cursor, routine.kind)
        heading = cursor.tokens[start : cursor.position]
        is_member = self._blocks.declaring
        is_listed = routine.has_lineage and state.routine is None and (self._place.in_package or not is_member)
        place = Place(
            runs=False,
            has_lineage=self._place.has_lineage and is_listed,
            depth=self._place.depth + 1,
            may_not_hold=True,  # Nothing shows that it is called.
            in_package=routine.kind == "PACKAGE",
        )
        statements = self._transcript.statements
        number = len(statements)
        self._record(heading, self._attempt(heading, lambda _: []), heads_procedure=place.has_lineage)
        inner = Clause(cursor.tokens, self._context._replace(in_routine=True))
        inner.position = cursor.position
        if not Walker(inner, self._transcript, place)._body(body, heading):
            self._record(heading, Outcome(error="the routine's body has no END"))
        cursor.position = inner.position
        state.search_path, state.after_commit, state.savepoints = paths
        state.forget_variables_since(variables)
        state.declared, state.table_variables = declared, tables
        whole = Clause(cursor.tokens[start : cursor.position], self._context._replace(state=state.inside()))
        has_body = body is not Form.NONE or not (is_member or whole.key == "ALTER")
        if self._place.has_lineage and has_body and (routine.kind != "PACKAGE" or whole.has("PACKAGE BODY")):
            found = attempt(partial(read_definition, whole, is_member), self._context.source, heading[0])
            statements[number] = statements[number]._replace(actions=tuple(found.actions))
        return True

    def _body(self, body: Form, heading: Tokens) -> bool:
        """Pass a routine's body, and tell whether it is complete."""
        cursor = self._cursor
        if body is Form.PARENTHESES:
            statements = cursor.take_to(routines.end_of_macro(cursor.tokens, cursor.position))[1:-1]
            Walker(cursor.over(statements), self._transcript, self._place).walk()
        elif body in (Form.NONE, Form.STRING):
            rest = cursor.take_to(end_at_semicolon(cursor.tokens, cursor.position))
            if body is Form.STRING:
                self._descend(heading, body_in_string(cursor.over([*heading, *rest]), rest[0]))
        else:
            if body is Form.DECLARATIONS:
                self._blocks.start_declarations()
            while not cursor.done and cursor.key != BREAK:
                is_label = cursor.at("<name> :")
                self._step()
                if body is not Form.BATCH and not self._blocks and not is_label:
                    break
        return not self._blocks

    def _descend(self, statement: Tokens, embedded: Embedded | Unknown | Reader) -> None:
        """The statements of embedded SQL take the place of the one that holds them."""
        if isinstance(embedded, Unknown):
            self._record(statement, Outcome([embedded]))
        elif not isinstance(embedded, Embedded):
            self._read(statement, embedded)
        elif self._place.depth >= MAX_EMBEDDING:
            self._record(statement, _TOO_DEEP)
        elif self._place.has_lineage:
            outer, (source, is_body) = self._context, embedded
            variables = outer.state.variables
            outer.state.variables = dict(variables) if is_body else {}
            context = outer._replace(source=source, grammar=outer.grammar.of(source), in_routine=is_body)
            place = self._place._replace(branches=self._branches(), depth=self._place.depth + 1)
            walk(context, self._transcript, place)
            outer.state.variables = variables

    def _branches(self) -> Branches:
        branches = self._blocks.branches
        for _, depth, branch in reversed(self._tags):
            branches = (*branches[:depth], branch, *branches[depth:])
        return self._place.branches + branches

    def _read(self, tokens: Tokens, reader: Reader) -> None:
        self._record(tokens, self._attempt(tokens, reader))

    def _attempt(self, tokens: Tokens, reader: Reader) -> Outcome:
        if not self._place.has_lineage:
            return Outcome()
        context = self._context._replace(in_routine=True) if self._blocks else self._context
        return attempt(lambda: read_prepared(tokens, context, reader), context.source, tokens[0])

    def _record(self, tokens: Tokens, outcome: Outcome, *, heads_procedure: bool = False) -> None:
        if not self._place.has_lineage:
            return
        statements, source = self._transcript.statements, self._context.source
        statement = Statement(
            number=len(statements),
            line=source.line_of(tokens[0]),
            text=source.between(tokens[0], tokens[-1]),
            actions=tuple(outcome.actions),
            error=outcome.error,
            runs=self._place.runs,
            heads_procedure=heads_procedure,
            branches=self._branches(),
            script=self._transcript.script,
            search_path=self._context.state.search_path,
            may_not_hold=self._place.may_not_hold,
        )
        statements.append(statement)
