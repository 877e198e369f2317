"""The conditions by which a template gives other text on other days. A scan renders it for each of their answers."""

from collections.abc import Iterator
from typing import Any

from jinja2 import Environment, nodes, pass_context
from jinja2.compiler import CodeGenerator

_TIME = frozenset(
    """
    ds ds_nodash ts ts_nodash ts_nodash_with_tz logical_date execution_date data_interval_start data_interval_end
    next_ds next_ds_nodash next_execution_date yesterday_ds yesterday_ds_nodash tomorrow_ds tomorrow_ds_nodash
    """.split()  # noqa: SIM905
)
_MOST_RENDERINGS = 16
_FILTER = "ol_ext_answer"


class DatedBranches:
    def __init__(self, environment: Environment) -> None:
        self.has_more = False
        """Whether there are too many to render."""
        self._answers: dict[str, bool] = {}
        # One that takes the context is not worked out as the template is compiled.
        environment.filters[_FILTER] = pass_context(lambda _, condition: self._answers.setdefault(condition, False))
        environment.code_generator_class = type("Asking", (_Asking, environment.code_generator_class), {})

    def each_way(self) -> Iterator[None]:
        """Render between two turns. The answers do not depend on the scan's date, so that two scans agree."""
        waiting: list[dict[str, bool]] = [{}]
        for turn, given in enumerate(waiting, 1):  # It grows.
            self._answers, self.has_more = dict(given), turn == _MOST_RENDERINGS < len(waiting)
            yield
            if turn == _MOST_RENDERINGS:
                return
            asked = [condition for condition in self._answers if condition not in given]
            waiting += [given | dict.fromkeys(asked[:at], False) | {each: True} for at, each in enumerate(asked)]


class _Asking(CodeGenerator):
    def visit_Template(self, node: nodes.Template, frame: Any = None) -> None:
        dated, found = set(_TIME), list[Any](node.find_all((nodes.Assign, nodes.If, nodes.CondExpr)))
        for each in found:
            if not isinstance(each, nodes.Assign):
                each.test = _asking(each.test, dated)
            elif isinstance(each.target, nodes.Name) and _is_dated(each.node, dated):
                dated.add(each.target.name)
        node.set_environment(self.environment)
        super().visit_Template(node, frame)


def _asking(test: Any, dated: set[str]) -> Any:
    if isinstance(test, nodes.And | nodes.Or):
        test.left, test.right = _asking(test.left, dated), _asking(test.right, dated)
    elif isinstance(test, nodes.Not):
        test.node = _asking(test.node, dated)
    elif _is_dated(test, dated) and not (isinstance(test, nodes.Test) or getattr(test, "name", "") in _TIME):
        return nodes.Filter(nodes.Const(repr(test)), _FILTER, [], [], None, None, lineno=test.lineno)
    return test


def _is_dated(node: Any, dated: set[str]) -> bool:
    parts = (node, *node.find_all((nodes.Name, nodes.Getattr)))
    return any(each.name in dated if type(each) is nodes.Name else getattr(each, "attr", "") in _TIME for each in parts)
