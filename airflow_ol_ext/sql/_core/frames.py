"""One call of a routine, one firing of a trigger, or one run of dynamic SQL, while it is being resolved."""

from collections.abc import Mapping

from airflow_ol_ext.sql._core.relations import Relation
from airflow_ol_ext.sql._core.values import NO_ORIGINS, Origins, Value
from airflow_ol_ext.sql._parsing.script import Branches, Define


class Frame:
    def __init__(self, identity: object, variables: frozenset[str], base: int) -> None:
        self.identity = identity
        """Equal for two calls that would do the same, so that a cycle can be ended."""
        self.variables = variables
        self.shadows: dict[str, list[str]] = {}
        """For each of them that open blocks have declared again, the inner ones, from the outermost."""
        self.base = base
        """How many of its statements' branches are the caller's."""
        self.define: Define | None = None
        """Whose body it is. Dynamic SQL has none."""
        self.routines: list[Define] = []
        self.outputs: tuple[str, ...] = ()
        """The variables that are the columns of a function's result."""
        self.at_returns: dict[str, list[Value]] = {}
        """For the key of each variable that outlives the call, what it held wherever the body may have ended."""
        self.results: list[Relation] = []
        self.statuses: list[Value] = []
        """What a procedure's RETURN gives."""
        self.chosen_by: Origins = NO_ORIGINS
        """What picks the rows for which a query calls it."""
        self.is_function = False
        self.takes_rows = False
        """What it selects stays inside the database."""
        self.is_opaque = False
        """Some of its body cannot be read."""
        self.facts: Mapping[str, str] = {}
        """What a trigger is told of the statement that fired it. Empty outside a trigger."""
        self.around: Origins = NO_ORIGINS
        """What decided that its trigger got this far."""
        self.conditions: dict[int, Origins] = {}
        self.truths: dict[int, bool | None] = {}
        self.assigned_fields: set[tuple[str, str]] = set()

    def deciding(self, branches: Branches) -> Origins:
        """What decides whether a statement in these branches is reached."""
        numbers = (number for each in branches[self.base :] for number in (each.number, *each.follows))
        return self.around.union(*[self.conditions.get(number, NO_ORIGINS) for number in numbers])

    def rules_out(self, branches: Branches) -> bool:
        """Whether the facts show that such a statement is not reached, as in ``IF TG_OP = 'DELETE'`` on an INSERT."""
        truth = self.truths.get
        return any(truth(each.number) is False or any(map(truth, each.follows)) for each in branches[self.base :])
