"""Screen, group, reduce and rank objects whose ratings are ranges or words.

A cell is a number, a `pandas.Interval`, a set of labels, or a grade from "very poor" to "very
good". Objects are named by a first column of labels, or else by the index.

Every function takes the keywords for columns, and two more. `scale` replaces the grades, as in
`{"meh": (1, 2), "yum": (8, 9)}`. Several raters share a cell, as in "good/fair", or have a row each
and are named in the column `rater`.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from . import _core
from ._frames import Data, index_of, is_frame
from ._options import request
from ._results import to_frame


def screen(data: Data, target: str, *, keep: Sequence[str] = (), **options: Any) -> pd.DataFrame:
    """Holds each object against a target such as `"price <= 10 & quality >= good"`."""
    result = _core.screen(request(data=data, target=target, keep=keep, **options))
    return to_frame(result, data, keep=None)


def _concepts_request(data: Data, **options: Any) -> dict[str, Any]:
    row_names = [str(name) for name in index_of(data)] if is_frame(data) else None
    return request(data=data, row_names=row_names, **options)


def concepts(
    data: Data,
    *,
    meet: bool = False,
    min_extent: int = 0,
    covers: bool = False,
    names: bool = True,
    **options: Any,
) -> pd.DataFrame:
    """The extent and intent of each concept, and with `covers` the concepts directly below it.

    Without `names`, objects are their positions, counted from 1.
    """
    options |= {"meet": meet, "min_extent": min_extent, "covers": covers, "names": names}
    return to_frame(_core.concepts(_concepts_request(data, **options)))


def diagram(
    data: Data, *, dot: bool = False, meet: bool = False, min_extent: int = 0, **options: Any
) -> str:
    """The Hasse diagram of the concepts, as SVG or as DOT."""
    return _core.diagram(dot, _concepts_request(data, meet=meet, min_extent=min_extent, **options))


def reduce(
    data: Data,
    decision: str | None = None,
    *,
    all: bool = False,
    matrix: bool = False,
    **options: Any,
) -> pd.DataFrame:
    """The core and a reduct, with each attribute's significance.

    With `all` it lists every reduct instead, and with `matrix` the discernibility matrix.
    """
    keywords = request(data=data, decision=decision, all=all, **options) | {"matrix": matrix}
    return to_frame(_core.reduce(keywords))


def rank(
    data: Data,
    *,
    weights: Mapping[str, float | tuple[float, float]] | None = None,
    cost: Sequence[str] = (),
    possibility: bool = False,
    keep: Sequence[str] = (),
    **options: Any,
) -> pd.DataFrame:
    """The objects by their weighted distance from the ideal.

    More is better, except in the `cost` columns.
    """
    options |= {"weights": weights, "cost": cost, "possibility": possibility, "keep": keep}
    return to_frame(_core.rank(request(data=data, **options)), data, keep=None)
