//! The two steps of `regions` that Dask runs on partitions.

use fuzzy_relation::{Bandwidth, Distances, Gaussian, OwnVote, Relation, Weights};
use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;
use pyo3::types::PyDict;
use trisect::jobs::decide_degrees;
use trisect::{Silent, labels_among};

use crate::frames::PyTable;
use crate::keywords::Keywords;
use crate::results::Frame;
use crate::work::run;

type Array<'py> = Bound<'py, PyArray1<f64>>;

/// The kernel's scaled class sums over one block of known rows, whose last column is the decision,
/// and the logarithm of each row's scale. Without `queries`, the block meets itself.
#[pyfunction]
pub fn class_sums<'py>(
    py: Python<'py>,
    queries: Option<&PyTable>,
    block: &PyTable,
    classes: Vec<String>,
    delta: f64,
    leave_one_out: bool,
) -> PyResult<(Array<'py>, Array<'py>)> {
    let sums = run(py, |observer| {
        let known = block.0.select(|place, _| place + 1 < block.0.columns().len());
        let labels = block
            .0
            .columns()
            .last()
            .map(|decision| labels_among(decision, &classes))
            .unwrap_or_default();
        let distances = queries.map_or_else(
            || Distances::within(&known),
            |queries| Distances::between(&queries.0, &known),
        )?;
        let own = if leave_one_out { OwnVote::LeftOut } else { OwnVote::Counted };
        Ok(Gaussian::new(&distances, Bandwidth::new(delta)?).sums(
            &Weights::classes(labels, classes.len())?,
            own,
            observer,
        )?)
    })?;
    let scaled = Vec::from_iter((0..sums.rows()).flat_map(|row| sums.scaled(row)).copied());
    Ok((
        scaled.into_pyarray(py),
        Vec::from_iter((0..sums.rows()).map(|row| sums.log_scale(row))).into_pyarray(py),
    ))
}

/// The actions for degrees, row by row. NaN is no evidence.
#[pyfunction]
pub fn decide(
    py: Python,
    degrees: PyReadonlyArray1<f64>,
    names: Vec<String>,
    keywords: Bound<PyDict>,
) -> PyResult<Frame> {
    let degrees = degrees.as_array().to_vec();
    let policy = Keywords::read(keywords, Keywords::policy)?;
    run(py, |_| Frame::new(decide_degrees(degrees, policy.resolve(&names, None, &Silent)?)))
}
