//! Parquet and Arrow files, whose columns keep their types.

use std::io::Cursor;
use std::panic::{AssertUnwindSafe, catch_unwind};

use arrow_array::cast::AsArray;
use arrow_array::types::{Float32Type, Float64Type, Int64Type};
use arrow_array::{Array, ArrayRef, RecordBatch, RecordBatchReader};
use arrow_cast::cast;
use arrow_ipc::reader::{FileReader, StreamReader};
use arrow_schema::{ArrowError, DataType, Field, Schema, TimeUnit};
use irv_table::{Column, Table, Unit, Values};
use parquet::arrow::ProjectionMask;
use parquet::arrow::arrow_reader::{ArrowReaderMetadata, ParquetRecordBatchReaderBuilder};
use rayon::prelude::*;

use super::Binary;
use crate::grid::{expect_size, too_wide};
use crate::{Error, limits};

const BATCH_ROWS: usize = 1 << 16;

/// A float holds every whole number up to this.
const LARGEST_EXACT: f64 = (1_u64 << 53) as f64;

pub(crate) fn read(format: Binary, bytes: Vec<u8>) -> Result<Table, Error> {
    let read = || match format {
        Binary::Parquet => read_parquet(bytes.into()),
        Binary::ArrowFile => {
            read_batches(FileReader::try_new(Cursor::new(bytes), None).map_err(unreadable)?)
        }
        Binary::ArrowStream => {
            read_batches(StreamReader::try_new(&bytes[..], None).map_err(unreadable)?)
        }
    };
    // The decoders panic on some damaged files.
    catch_unwind(AssertUnwindSafe(read)).unwrap_or_else(|_| Err(unreadable("it is damaged")))
}

fn unreadable(cause: impl std::fmt::Display) -> Error {
    Error::new(format!("this is not a readable Parquet or Arrow file ({cause}); write it again"))
}

/// Each thread decodes whole columns.
fn read_parquet(bytes: bytes::Bytes) -> Result<Table, Error> {
    let metadata = ArrowReaderMetadata::load(&bytes, Default::default()).map_err(unreadable)?;
    let rows = metadata.metadata().file_metadata().num_rows();
    assemble(metadata.schema(), rows.try_into().map_err(unreadable)?, |place| {
        let reader =
            ParquetRecordBatchReaderBuilder::new_with_metadata(bytes.clone(), metadata.clone())
                .with_projection(ProjectionMask::roots(metadata.parquet_schema(), [place]))
                .with_batch_size(BATCH_ROWS);
        reader.build()?.map(|batch| Ok(batch?.column(0).clone())).collect()
    })
}

fn read_batches(reader: impl RecordBatchReader) -> Result<Table, Error> {
    let schema = reader.schema();
    let batches: Vec<RecordBatch> = reader.collect::<Result<_, _>>().map_err(unreadable)?;
    let rows = batches.iter().map(RecordBatch::num_rows).sum();
    assemble(&schema, rows, |place| {
        Ok(batches.iter().map(|batch| batch.column(place).clone()).collect())
    })
}

fn assemble(
    schema: &Schema,
    rows: usize,
    chunks: impl Fn(usize) -> Result<Vec<ArrayRef>, ArrowError> + Sync,
) -> Result<Table, Error> {
    if schema.fields().len() > limits::COLUMNS {
        return Err(too_wide());
    }
    if rows == 0 {
        return Err(Error::new("there are no rows"));
    }
    expect_size(rows, schema.fields().len())?;
    // pandas writes its index last, where it would be taken for the decision.
    let pandas = schema.metadata().get("pandas").and_then(|json| serde_json::from_str(json).ok());
    let index =
        pandas.as_ref().and_then(|pandas: &serde_json::Value| pandas["index_columns"].as_array());
    let is_index =
        |field: &Field| index.is_some_and(|names| names.iter().any(|name| name == field.name()));
    let mut places = Vec::from_iter(0..schema.fields().len());
    places.sort_by_key(|&place| !is_index(schema.field(place)));

    let read = |&place: &usize| {
        let field = schema.field(place);
        let is_unnamed = field.name() == "__index_level_0__" && schema.index_of("index").is_err();
        let name = if is_unnamed { "index" } else { field.name() };
        let column = chunks(place)
            .map_err(unreadable)
            .and_then(|chunks| column(name, field.data_type(), &chunks));
        column.map_err(|error| error.in_column(name))
    };
    let columns: Vec<_> = places.par_iter().map(read).collect();
    Table::new(columns.into_iter().collect::<Result<_, _>>()?).map_err(Error::new)
}

fn column(name: &str, kind: &DataType, chunks: &[ArrayRef]) -> Result<Column, Error> {
    let all_as = |kind: &DataType| {
        chunks
            .iter()
            .map(|chunk| cast(chunk, kind))
            .collect::<Result<Vec<_>, _>>()
            .map_err(unreadable)
    };
    let numeric =
        |numbers, unit| Column::new(name, Values::Numeric { numbers, unit }).map_err(Error::new);
    // Times of day and durations are numbers of days, as in a workbook. A zone only says how to show
    // a moment, which is held in UTC.
    let days = |per_day: f64, unit| {
        let chunks = all_as(&DataType::Int64)?;
        let counts = chunks.iter().flat_map(|chunk| chunk.as_primitive::<Int64Type>());
        numeric(
            counts.map(|count| count.map_or(f64::NAN, |count| count as f64 / per_day)).collect(),
            unit,
        )
    };
    let labels = || {
        let chunks = all_as(&DataType::LargeUtf8)?;
        let texts = chunks.iter().flat_map(|chunk| chunk.as_string::<i64>());
        Ok(Column::nominal(name, texts.map(|text| text.filter(|text| !text.is_empty()))))
    };
    match kind {
        DataType::Dictionary(_, values) if values.is_numeric() => labels(),
        DataType::Dictionary(_, values) => column(name, values, &all_as(values)?),
        _ if kind.is_nested() => {
            Err(Error::new("it holds lists or records; flatten it into columns, or drop it"))
        }
        DataType::Date32 => days(1.0, Unit::Days),
        DataType::Date64 => days(per_day(TimeUnit::Millisecond), Unit::Days),
        DataType::Timestamp(unit, _) => days(per_day(*unit), Unit::Days),
        DataType::Time32(unit) | DataType::Time64(unit) | DataType::Duration(unit) => {
            days(per_day(*unit), Unit::Plain)
        }
        // Widened as it is, 0.1 would be 0.10000000149, and differ from the 0.1 of a text file.
        DataType::Float32 => {
            let cells = chunks.iter().flat_map(|chunk| chunk.as_primitive::<Float32Type>());
            let widened = |cell: Option<f32>| zmij::Buffer::new().format(cell?).parse().ok();
            numeric(cells.map(|cell| widened(cell).unwrap_or(f64::NAN)).collect(), Unit::Plain)
        }
        _ if kind.is_numeric() || kind.is_null() => {
            let mut numbers = Vec::with_capacity(chunks.iter().map(|chunk| chunk.len()).sum());
            for chunk in all_as(&DataType::Float64)? {
                match chunk.as_primitive::<Float64Type>() {
                    whole if whole.null_count() == 0 => numbers.extend_from_slice(whole.values()),
                    gapped => numbers.extend(gapped.iter().map(|cell| cell.unwrap_or(f64::NAN))),
                }
            }
            let are_codes =
                kind.is_integer() && numbers.iter().any(|number| number.abs() >= LARGEST_EXACT);
            if are_codes { labels() } else { numeric(numbers, Unit::Plain) }
        }
        _ => labels(),
    }
}

fn per_day(unit: TimeUnit) -> f64 {
    let per_second = match unit {
        TimeUnit::Second => 1.0,
        TimeUnit::Millisecond => 1e3,
        TimeUnit::Microsecond => 1e6,
        TimeUnit::Nanosecond => 1e9,
    };
    86_400.0 * per_second
}
