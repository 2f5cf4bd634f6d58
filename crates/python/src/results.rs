//! A listing, column by column.

use foldhash::HashMap;
use numpy::IntoPyArray;
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use trisect::listing::{Field, FieldKind, Heading, LineMaker, Listing, Sink};
use trisect::{Cancelled, Error};

pub struct Frame(Vec<Series>);

struct Series {
    heading: Heading,
    numbers: Vec<f64>,
    /// Counts, rows, flags, or codes of texts.
    integers: Vec<i64>,
    /// Each text is held once, with its code.
    texts: HashMap<String, i64>,
}

impl Frame {
    pub fn new(listing: Listing) -> Result<Self, Error> {
        let empty = |heading: &Heading| Series {
            heading: heading.clone(),
            numbers: Vec::new(),
            integers: Vec::new(),
            texts: HashMap::default(),
        };
        let mut frame = Self(listing.headings().iter().map(empty).collect());
        listing.pour(&mut frame)?;
        Ok(frame)
    }
}

impl Sink for Frame {
    fn lines<'a>(&mut self, count: usize, line: LineMaker<'a, '_>) -> Result<(), Cancelled> {
        let mut fields = Vec::new();
        for place in 0..count {
            line(place, &mut fields);
            fields.drain(..).zip(&mut self.0).for_each(|(field, series)| series.push(field));
        }
        Ok(())
    }
}

impl Series {
    fn push(&mut self, field: Field) {
        match field {
            // Python takes those from the caller's frame, where they have their types.
            _ if matches!(self.heading.kind, FieldKind::Copied(_)) => {}
            Field::Number(number) => self.numbers.push(number),
            Field::Count(count) | Field::Row(count) => self.integers.push(count as i64),
            Field::Flag(holds) => self.integers.push(holds.into()),
            Field::Text(text) => {
                let next = self.texts.len() as i64;
                let known = self.texts.get(&*text).copied();
                self.integers.push(
                    known.unwrap_or_else(|| *self.texts.entry(text.into_owned()).or_insert(next)),
                );
            }
        }
    }

    /// Its name, its kind, its values and, if those are codes, their texts.
    fn into_python(self, py: Python) -> PyResult<Py<PyAny>> {
        let mut texts = vec![String::new(); self.texts.len()];
        self.texts.into_iter().for_each(|(text, code)| texts[code as usize] = text);
        let kind = match self.heading.kind {
            FieldKind::Number => {
                return (self.heading.name, "number", self.numbers.into_pyarray(py), texts)
                    .into_py_any(py);
            }
            FieldKind::Count => "count",
            FieldKind::Row => "row",
            FieldKind::Flag => "flag",
            FieldKind::Class => "class",
            FieldKind::Copied(column) => {
                texts.push(column);
                "copied"
            }
            _ => "text",
        };
        (self.heading.name, kind, self.integers.into_pyarray(py), texts).into_py_any(py)
    }
}

impl<'py> IntoPyObject<'py> for Frame {
    type Target = PyAny;
    type Output = Bound<'py, PyAny>;
    type Error = PyErr;

    fn into_pyobject(self, py: Python<'py>) -> PyResult<Self::Output> {
        let columns = self.0.into_iter().map(|series| series.into_python(py));
        columns.collect::<PyResult<Vec<_>>>()?.into_bound_py_any(py)
    }
}
