"""A script as bytes, for a fork of the same process to take up without parsing it again."""

from __future__ import annotations

import io
import pickle
from typing import Any

from sqlglot import exp

from airflow_ol_ext.sql._parsing.script import Script


def pack(script: Script) -> bytes | None:
    """None if its trees are too deep."""
    if script.deep:
        return None
    packed = io.BytesIO()
    try:
        _ExactPickler(packed, pickle.HIGHEST_PROTOCOL).dump(script)
    except RecursionError:  # A long run of operators is a deep tree too.
        return None
    return packed.getvalue()


def unpack(packed: bytes) -> Script:
    """Only for what ``pack`` made, and what has never left memory: a pickle can run code."""
    script: Script = pickle.loads(packed)
    return script


class _ExactPickler(pickle.Pickler):
    """sqlglot's own way leaves out empty arguments, and a node's place in a tree that is not pickled with it."""

    def reducer_override(self, node: Any) -> Any:
        if not isinstance(node, exp.Expr):
            return NotImplemented
        return type(node), (), (node.args, node.parent, node.arg_key, node.index, node.meta), None, None, _fill


def _fill(node: exp.Expr, state: tuple[Any, ...]) -> None:
    node.args, node.parent, node.arg_key, node.index, meta = state
    if meta:
        node.meta.update(meta)
