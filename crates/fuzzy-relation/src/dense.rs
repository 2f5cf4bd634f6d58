//! Relations written out in full: matrices and granules.

use std::ops::Range;

use nalgebra::DMatrix;
use rayon::prelude::*;

use crate::relation::expect_query;
use crate::{Error, Relation};

/// The most cells in a dense matrix: 20,000 rows square, or 3.2 GB.
pub const MAX_MATRIX_CELLS: usize = 400_000_000;

/// Every degree of a relation, with a row per query row. It is built in parallel.
///
/// # Errors
///
/// [`Error::MatrixTooLarge`] past [`MAX_MATRIX_CELLS`].
pub fn matrix(relation: &dyn Relation) -> Result<DMatrix<f64>, Error> {
    build(relation.queries(), relation.references(), |queries, references, tile| {
        relation.fill_tile(queries, references, tile);
    })
}

pub(crate) fn build(
    rows: usize,
    columns: usize,
    fill_tile: impl Fn(Range<usize>, Range<usize>, &mut [f64]) + Sync,
) -> Result<DMatrix<f64>, Error> {
    const STRIPE: usize = 64;
    let mut cells = allocate(rows, columns)?;
    cells.par_chunks_mut(STRIPE * rows.max(1)).enumerate().for_each(|(stripe, cells)| {
        let width = cells.len() / rows;
        let mut tile = vec![0.0; cells.len()];
        fill_tile(0..rows, stripe * STRIPE..stripe * STRIPE + width, &mut tile);
        // Tiles hold rows, and nalgebra holds columns.
        for (place, column) in cells.chunks_exact_mut(rows).enumerate() {
            for (cell, row) in column.iter_mut().zip(tile.chunks_exact(width)) {
                *cell = row[place];
            }
        }
    });
    Ok(DMatrix::from_vec(rows, columns, cells))
}

fn allocate(rows: usize, columns: usize) -> Result<Vec<f64>, Error> {
    let length = rows.saturating_mul(columns);
    let mut cells = Vec::new();
    if length > MAX_MATRIX_CELLS || cells.try_reserve_exact(length).is_err() {
        return Err(Error::MatrixTooLarge { rows, columns });
    }
    cells.resize(length, 0.0);
    Ok(cells)
}

/// The information granule of a query row: the fuzzy set of reference rows related to it.
///
/// # Errors
///
/// [`Error::Table`] if there is no such row.
pub fn granule(relation: &dyn Relation, query: usize) -> Result<Vec<f64>, Error> {
    expect_query(relation, query)?;
    let mut degrees = vec![0.0; relation.references()];
    if !degrees.is_empty() {
        relation.fill_tile(query..query + 1, 0..degrees.len(), &mut degrees);
    }
    Ok(degrees)
}

/// The information structure: every query row's [`granule`], computed as it is asked for.
pub fn information_structure(relation: &dyn Relation) -> impl Iterator<Item = Vec<f64>> {
    (0..relation.queries()).filter_map(|query| granule(relation, query).ok())
}

/// A relation given by its matrix.
#[derive(Debug, Clone)]
pub struct Dense {
    degrees: DMatrix<f64>,
    square: bool,
}

impl Dense {
    /// A relation of a set of rows to itself.
    ///
    /// # Errors
    ///
    /// [`Error::NotSquare`] unless the matrix is square, and [`Error::Degree`] for a degree outside
    /// 0 to 1.
    pub fn within(degrees: DMatrix<f64>) -> Result<Self, Error> {
        let (rows, columns) = degrees.shape();
        if rows != columns {
            return Err(Error::NotSquare { rows, columns });
        }
        Ok(Self { square: true, ..Self::between(degrees)? })
    }

    /// A relation of one set of rows, the matrix's rows, to another, its columns.
    ///
    /// # Errors
    ///
    /// [`Error::Degree`] for a degree outside 0 to 1.
    pub fn between(degrees: DMatrix<f64>) -> Result<Self, Error> {
        validate(&degrees)?;
        Ok(Self { degrees, square: false })
    }
}

pub(crate) fn validate(degrees: &DMatrix<f64>) -> Result<(), Error> {
    match degrees.iter().position(|degree| !(0.0..=1.0).contains(degree)) {
        Some(place) => {
            let (row, column) = degrees.vector_to_matrix_index(place);
            Err(Error::Degree { row, column, degree: degrees[place] })
        }
        None => Ok(()),
    }
}

impl Relation for Dense {
    fn queries(&self) -> usize {
        self.degrees.nrows()
    }

    fn references(&self) -> usize {
        self.degrees.ncols()
    }

    fn is_square(&self) -> bool {
        self.square
    }

    fn fill_tile(&self, queries: Range<usize>, references: Range<usize>, tile: &mut [f64]) {
        for (row, cells) in queries.zip(tile.chunks_exact_mut(references.len())) {
            for (column, cell) in references.clone().zip(cells) {
                *cell = self.degrees[(row, column)];
            }
        }
    }
}
