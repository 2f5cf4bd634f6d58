"""Files as pyarrow, polars and DuckDB write them."""

import datetime as dt
import gzip
import json
from decimal import Decimal

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import trisect

NOON = dt.datetime(2020, 1, 2, 12, tzinfo=dt.timezone.utc)
TYPED = pa.table(
    {
        "single": pa.array([0.1, None], pa.float32()),
        "money": pa.array([Decimal("12.35"), None], pa.decimal128(9, 2)),
        "day": pa.array([NOON.date(), None]),
        "moment": pa.array([NOON, None], pa.timestamp("us", "Asia/Tokyo")),
        "time": pa.array([dt.time(6), None]),
        "long": pa.array([2**60 + 1, None]),
        "flag": pa.array([True, None]),
        "code": pa.array(["NA", None]).dictionary_encode(),
    }
)


def with_duckdb(path):
    duckdb.from_arrow(TYPED).write_parquet(str(path), compression="gzip")


WRITERS = {
    "pyarrow": lambda path: pq.write_table(TYPED, path),
    "polars": lambda path: pl.from_arrow(TYPED).write_parquet(path),
    "duckdb": with_duckdb,
    "arrow file": lambda path: pl.from_arrow(TYPED).write_ipc(path, compression="lz4"),
    "arrow stream": lambda path: pl.from_arrow(TYPED).write_ipc_stream(path),
}


@pytest.mark.parametrize("writer", WRITERS)
def test_each_type_is_kept(writer, tmp_path):
    WRITERS[writer](tmp_path / "t")
    frame = trisect.read(tmp_path / "t")
    day, moment = pd.Timestamp("2020-01-02"), pd.Timestamp("2020-01-02 12:00")
    assert list(frame.iloc[0]) == [0.1, 12.35, day, moment, 0.25, str(2**60 + 1), "true", "NA"]
    assert frame.iloc[1].isna().all()


def test_every_format_gives_the_decisions_of_the_csv_file(cars, command, fixtures, tmp_path):
    cars.set_index("name").to_parquet(tmp_path / "t.parquet")
    cars.to_json(tmp_path / "t.jsonl", orient="records", lines=True)
    (tmp_path / "t.gz").write_bytes(gzip.compress((fixtures / "cars.csv").read_bytes()))
    command("fit", "cars.csv", "-o", tmp_path / "m")
    expected = command("predict", tmp_path / "m", "cars.csv")
    for name in ["t.parquet", "t.jsonl", "t.gz"]:
        command("fit", tmp_path / name, "-o", tmp_path / "m")
        assert command("predict", tmp_path / "m", tmp_path / name).text == expected.text
    lines = command("predict", tmp_path / "m", "cars.csv", "--format", "jsonl").text.splitlines()
    probabilities = [json.loads(line)["probability"] for line in lines]
    np.testing.assert_allclose(probabilities, expected.frame.probability)


def test_nested_and_damaged_files_get_an_error(tmp_path):
    path = tmp_path / "t"
    pq.write_table(pa.table({"tags": [[1], [2]]}), path)
    with pytest.raises(trisect.TrisectError, match='"tags".*flatten'):
        trisect.read(path)
    path.write_bytes(path.read_bytes()[:-20])
    with pytest.raises(trisect.TrisectError, match="not a readable Parquet"):
        trisect.read(path)
