//! Tables, to and from the arrays of a frame.

use irv_table::{Column, Interval, MISSING, Table, Unit, Values};
use numpy::{IntoPyArray, PyReadonlyArray1};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use trisect::{Listener, Notebook, jobs};

use crate::keywords::Keywords;
use crate::work::{refuse, run};

/// One column's cells, as `_frames.py` gives them.
#[derive(FromPyObject)]
enum Cells<'py> {
    /// With whether they are days.
    Numbers(PyReadonlyArray1<'py, f64>, bool),
    /// A negative code is missing.
    Labels(Vec<String>, PyReadonlyArray1<'py, i64>),
    Intervals(PyReadonlyArray1<'py, f64>, PyReadonlyArray1<'py, f64>),
    Sets(Vec<Vec<String>>),
}

impl Cells<'_> {
    fn into_column(self, name: String) -> Result<Column, irv_table::Error> {
        match self {
            Self::Numbers(numbers, days) => Column::new(
                name,
                Values::Numeric {
                    numbers: numbers.as_array().to_vec(),
                    unit: if days { Unit::Days } else { Unit::Plain },
                },
            ),
            Self::Labels(categories, codes) => {
                let codes = codes
                    .as_array()
                    .iter()
                    .map(|&code| u32::try_from(code).unwrap_or(MISSING))
                    .collect();
                Column::new(name, Values::Nominal { categories, codes })
            }
            Self::Intervals(lows, highs) => {
                let range = |(&low, &high): (&f64, &f64)| {
                    (!low.is_nan()).then(|| Interval::new(low, high)).transpose()
                };
                Ok(Column::interval(
                    name,
                    lows.as_array()
                        .iter()
                        .zip(highs.as_array())
                        .map(range)
                        .collect::<Result<Vec<_>, _>>()?,
                ))
            }
            Self::Sets(sets) => Ok(Column::set(
                name,
                sets.iter().map(|set| set.iter().map(String::as_str).collect()),
            )),
        }
    }
}

#[pyclass(frozen, name = "Table", module = "trisect._core")]
pub struct PyTable(pub Table);

#[pymethods]
impl PyTable {
    #[new]
    fn new(columns: Vec<(String, Cells)>) -> PyResult<Self> {
        let columns = columns.into_iter().map(|(name, cells)| cells.into_column(name));
        columns.collect::<Result<_, _>>().and_then(Table::new).map(Self).map_err(refuse)
    }
}

/// Reads a file as the command line does: each column's name, kind and cells, and the notes.
#[pyfunction]
pub fn read(py: Python, keywords: Bound<PyDict>) -> PyResult<(Vec<Py<PyAny>>, Vec<String>)> {
    let input = Keywords::read(keywords, Keywords::input)?;
    let mut notes = Vec::new();
    let table = run(py, |listener| {
        let notebook = Notebook::default();
        let table = jobs::read(input, &notebook);
        for note in notebook.take() {
            notes.push(note.text.clone());
            Listener::note(listener, note);
        }
        table
    })?;
    let column = |column: &Column| {
        let (name, kind) = (column.name(), column.kind().to_string());
        match column.values().clone() {
            Values::Numeric { numbers, .. } => {
                (name, kind, numbers.into_pyarray(py)).into_py_any(py)
            }
            Values::Nominal { categories, codes } => (
                name,
                kind,
                (
                    categories,
                    Vec::from_iter(codes.iter().map(|&code| code as i32)).into_pyarray(py),
                ),
            )
                .into_py_any(py),
            Values::Interval(ranges) => (
                name,
                kind,
                Vec::from_iter(
                    ranges.iter().map(|cell| cell.map(|range| (range.low(), range.high()))),
                ),
            )
                .into_py_any(py),
            Values::Set { categories, members } => {
                (name, kind, (categories, members)).into_py_any(py)
            }
        }
    };
    Ok((table.columns().iter().map(column).collect::<PyResult<_>>()?, notes))
}

/// The names, with those that differ from a wanted one only in case and spacing renamed to it.
#[pyfunction]
pub fn match_names(mut names: Vec<String>, wanted: Vec<String>) -> Vec<String> {
    table_io::match_names(&mut names, &wanted);
    names
}
