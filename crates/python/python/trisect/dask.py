"""Regions and predictions over the partitions of a Dask frame. It needs `trisect[dask]`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import dask.dataframe as dd
import numpy as np
import pandas as pd
from dask.base import compute
from dask.delayed import delayed

from . import _core
from ._classifier import ThreeWayClassifier
from ._frames import cells, label
from ._options import Costs, request
from ._results import to_frame
from ._tables import inspect

# Each row's scaled class sums, and the logarithm of its scale.
Sums = tuple[np.ndarray, np.ndarray]

# The sums that one task adds up.
FAN_IN = 8


def decide(model: ThreeWayClassifier, frame: Any, **keywords: Any) -> Any:
    """`model.decide` on each partition, as a lazy frame. The model is sent to each worker once."""
    meta = model.decide(frame.head(1, npartitions=-1), **keywords).iloc[:0]
    shared, decide_part = delayed(model), delayed(ThreeWayClassifier.decide)
    parts = [decide_part(shared, part, **keywords) for part in frame.to_delayed()]
    return dd.from_delayed(parts, meta=meta, verify_meta=False)


def regions(
    frame: Any,
    decision: str | None = None,
    *,
    delta: float,
    leave_one_out: bool = False,
    costs: Costs | None = None,
    alpha: float | None = None,
    beta: float | None = None,
    positive: object = None,
    trusted: Sequence[str] = (),
) -> Any:
    """`trisect.regions` as a lazy frame, for numbers, dates and labels.

    One pass over the partitions finds the scales and the classes at once. After that, a task
    holds two partitions. Identifiers are recognised in the first thousand rows.
    """
    decision = decision or frame.columns[-1]
    deciding = {"costs": costs, "alpha": alpha, "beta": beta, "positive": positive}
    head = frame.head(1000, npartitions=-1)
    roles = inspect(head.assign(**{decision: "any"}), decision, trusted=trusted)
    identifiers = roles.column[roles.role == "identifier"]
    attributes = frame.drop(columns=[decision, *identifiers])
    ordered = attributes.select_dtypes(["number", "datetime", "datetimetz"])
    extremes = [[ordered[name].min(), ordered[name].max()] for name in ordered.columns]
    extremes, classes = compute(extremes, frame[decision].dropna().unique())
    ends = dict(zip(ordered.columns, extremes, strict=True))
    classes = sorted(classes, key=label)

    parts = frame[[*attributes.columns, decision]].to_delayed()
    job = (delayed(ends, traverse=False), [label(c) for c in classes], delta, leave_one_out)
    results = []
    for place, part in enumerate(parts):
        others = (None if other == place else part for other in range(len(parts)))
        sums = [delayed(_sums)(q, block, *job) for q, block in zip(others, parts, strict=True)]
        while len(sums) > 1:
            sums = [delayed(_add)(sums[i : i + FAN_IN]) for i in range(0, len(sums), FAN_IN)]
        results.append(delayed(_decide)(part, sums[0], classes, leave_one_out, deciding))
    sample = head[[*attributes.columns, decision]].iloc[:1]
    meta = _decide(sample, (np.ones((1, len(classes))), np.zeros(1)), classes, False, deciding)
    return dd.from_delayed(results, meta=meta.iloc[:0], verify_meta=False)


def _sums(
    queries: pd.DataFrame | None,
    block: pd.DataFrame,
    ends: dict[str, list[Any]],
    classes: list[str],
    delta: float,
    leave_one_out: bool,
) -> Sums:
    """Without `queries` the block meets itself, which is the only place where a row does."""
    # Two rows without a decision hold the whole table's extremes. They set the scales, and no more.
    columns = []
    for name, values in block.items():
        if name in ends:
            numbers, days = cells(values)
            extremes, _ = cells(pd.Series(ends[name], dtype=values.dtype))
            columns.append((name, (np.concatenate([numbers, extremes]), days)))
        else:
            categories, codes = cells(values, True)
            columns.append((name, (categories, np.append(codes, [-1, -1]))))
    rows = len(block if queries is None else queries)
    table = None
    if queries is not None:
        attributes = queries.iloc[:, :-1].items()
        table = _core.Table([(name, cells(v, name not in ends)) for name, v in attributes])
    scaled, scales = _core.class_sums(table, _core.Table(columns), classes, delta, leave_one_out)
    return scaled.reshape(-1, len(classes))[:rows], scales[:rows]


def _add(parts: list[Sums]) -> Sums:
    """Adds in logarithms, since the sums themselves may be too small for a float."""
    with np.errstate(divide="ignore"):
        logs = np.logaddexp.reduce([np.log(scaled) + scales[:, None] for scaled, scales in parts])
    scales = np.nan_to_num(logs.max(axis=1), neginf=0)
    return np.exp(logs - scales[:, None]), scales


def _decide(
    part: pd.DataFrame,
    sums: Sums,
    classes: list[Any],
    leave_one_out: bool,
    deciding: dict[str, Any],
) -> pd.DataFrame:
    with np.errstate(invalid="ignore"):
        degrees = sums[0] / sums[0].sum(axis=1, keepdims=True)
    has_own_vote = part.iloc[:, -1].notna().to_numpy() & (not leave_one_out)
    is_informed = part.iloc[:, :-1].notna().any(axis=1).to_numpy() | has_own_vote
    evidence, names = np.where(is_informed[:, None], degrees, np.nan), [label(c) for c in classes]
    result = _core.decide(evidence.ravel(), names, request(**deciding))
    (_, _, rows, _), (_, _, codes, texts), _ = result
    frame = to_frame(result, part, classes)
    frame.insert(
        1, "inclusion", degrees[rows, np.array([names.index(t) for t in texts], int)[codes]]
    )
    return frame
