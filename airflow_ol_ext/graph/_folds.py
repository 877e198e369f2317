"""Runs that a store has not read, since they are like the first and the last, which it has.

Whatever could depend on one of them marks its fold as needed. The store then reads more, and asks again.
"""

import math
from collections.abc import Iterable

from airflow_ol_ext.graph._model import Fold, Run, Step


def folds_in(runs: Iterable[Run]) -> set[Fold]:
    return {run.fold for run in runs if run.fold}


def folds_on(steps: Iterable[Step]) -> set[Fold]:
    return folds_in(run for step in steps for run in step.runs)


def need(folds: Iterable[Fold], began: float = -math.inf, ended: float = math.inf) -> None:
    """Those that overlap this time."""
    for fold in folds:
        fold.is_needed |= fold.began <= ended and fold.ended >= began


def left_out(runs: Iterable[Run]) -> int:
    """How many more runs these stand for."""
    return sum(run.fold.left_out for run in runs if run.fold and run.fold.first == run.run_id)
