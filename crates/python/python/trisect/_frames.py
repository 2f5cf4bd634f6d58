"""Frames as the core's tables."""

from __future__ import annotations

import numbers
import os
import re
from collections.abc import Iterable, Sequence
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from . import _core

# A pandas or polars frame.
Data: TypeAlias = Any
File: TypeAlias = str | os.PathLike[str]

DAY = np.timedelta64(1, "D")


def is_frame(data: object) -> bool:
    if type(data).__name__ == "LazyFrame":
        raise _core.TrisectError("a lazy frame has no rows yet; pass its .collect()")
    return hasattr(data, "columns") and hasattr(data, "dtypes")


def keep_types(data: Data) -> Data:
    """NumPy would make text of the numbers in rows that also hold labels."""
    if isinstance(data, list | tuple) and np.asarray(data).dtype.kind == "U":
        return np.array(data, dtype=object)
    return data


def columns_of(data: Data) -> list[tuple[str, Any]]:
    """The name and the cells of each column."""
    if isinstance(data, pd.DataFrame):
        return [(str(name), series) for name, series in data.items()]
    if is_frame(data):
        return [(series.name, series) for series in data.get_columns()]
    array = np.asarray(keep_types(data))
    if array.ndim != 2:
        raise _core.TrisectError("the data must be a frame, or an array of rows and columns")
    return [(f"x{place}", column) for place, column in enumerate(array.T)]


def index_of(data: Data) -> pd.Index:
    return data.index if isinstance(data, pd.DataFrame) else pd.RangeIndex(len(data))


def label(value: object) -> str:
    """A value as a category. 1.0 is 1, since a gap turns whole numbers into floats."""
    is_whole = isinstance(value, float | np.floating) and float(value).is_integer()
    return f"{value:.0f}" if is_whole else str(value)


def unlabel(texts: Sequence[str]) -> np.ndarray:
    """Categories as the numbers or booleans that they spell, if all of them do."""
    if set(texts) <= {"False", "True"}:
        return np.array([text == "True" for text in texts])
    if all(re.fullmatch(r"0|-?[1-9][0-9]{0,17}", text) for text in texts):
        return np.array([*map(int, texts)])
    numbers = pd.to_numeric(np.array(texts, dtype=object), errors="coerce").astype(float)
    are_numbers = np.isfinite(numbers).all() and [*map(label, numbers)] == [*texts]
    return np.array(numbers if are_numbers else texts)


def _labels(codes: np.ndarray, values: Iterable[object]) -> tuple[list[str], np.ndarray]:
    """Sorted categories, so that the order of the rows changes nothing."""
    texts = [label(value) for value in values]
    categories = sorted(set(texts))
    places = {text: place for place, text in enumerate(categories)}
    return categories, np.array([*(places[text] for text in texts), -1])[codes]


def _from_polars(series: Any) -> Any:
    if series.dtype.is_numeric():
        return series.cast(float).to_numpy()
    if series.dtype.is_temporal():
        return series.to_numpy()
    values = series.drop_nulls().unique().to_list()
    if not values or isinstance(values[0], list):
        return pd.Series(series.to_list(), dtype=object)
    texts = series.drop_nulls().unique(maintain_order=True)
    codes = series.cast(str).replace_strict(texts.cast(str), range(len(texts)), default=-1)
    return pd.Categorical.from_codes(codes.to_numpy().astype(int), texts.to_list())


def _from_objects(values: Sequence[Any], nominal: bool) -> Any:
    """Python objects: sets or lists of labels, intervals, numbers, dates or labels."""
    known = [value for value in values if not (pd.api.types.is_scalar(value) and pd.isna(value))]
    collections = (set, frozenset, list)
    if any(isinstance(value, collections) for value in known):
        cells = (v if isinstance(v, collections) else [] if pd.isna(v) else [v] for v in values)
        return [[label(member) for member in cell] for cell in cells]
    if not nominal and all(isinstance(value, pd.Interval | numbers.Real) for value in known):
        ends = [(v.left, v.right) if isinstance(v, pd.Interval) else (v, v) for v in values]
        low, high = (pd.array([end[side] for end in ends], dtype="Float64") for side in (0, 1))
        return tuple(end.to_numpy(float, na_value=np.nan) for end in (low, high))
    return _labels(
        *pd.factorize(np.array([str(v) if isinstance(v, dict) else v for v in values], object))
    )


def cells(values: Any, nominal: bool = False) -> Any:
    """A column as the core takes it. With `nominal`, numbers are labels too."""
    if type(values).__module__.startswith("polars"):
        values = _from_polars(values)
    if isinstance(values.dtype, np.dtype) and values.dtype.kind in "fiu" and not nominal:
        return np.asarray(values, dtype=float), False
    kind = pd.api.types.infer_dtype(values, skipna=True)
    if kind in ("datetime64", "datetime", "date"):
        moments = pd.DatetimeIndex(pd.to_datetime(values, utc=True)).tz_localize(None).to_numpy()
        return (moments - np.datetime64("1970-01-01")) / DAY, True
    if kind in ("timedelta64", "timedelta"):
        return pd.to_timedelta(values).to_numpy() / DAY, False
    if kind in ("mixed", "interval", "mixed-integer", "unknown-array"):
        return _from_objects(list(values), nominal)
    is_numeric = kind in ("integer", "floating", "mixed-integer-float", "decimal", "empty")
    if nominal or not is_numeric:
        return _labels(*pd.factorize(values))
    return pd.Series(values).astype("Float64").to_numpy(float, na_value=np.nan), False


def to_table(data: Data, wanted: Sequence[str] | None = None) -> _core.Table:
    """All the columns, or those with the `wanted` names in any letter case."""
    columns = columns_of(data)
    if wanted is not None:
        names = _core.match_names([name for name, _ in columns], list(wanted))
        known = set(wanted)
        columns = [column for column, name in zip(columns, names, strict=True) if name in known]
    return _core.Table([(name, cells(values)) for name, values in columns])
