//! The three laws of a fuzzy T-equivalence, checked on a [matrix](crate::matrix).
//!
//! Each check returns the first counterexample in row order, or `None` if the law holds.

use fearless_simd::{Level, dispatch};
use nalgebra::DMatrix;
use rayon::prelude::*;
use trisect_progress::Observer;

use crate::Error;
use crate::tnorm::TNorm;

/// A law may miss by this much. Near 1, the square root in the cosine t-norm turns a rounding
/// error of 1e-16 into 1e-8.
pub const TOLERANCE: f64 = 1e-7;

/// Three rows for which T(R(u, v), R(v, w)) exceeds R(u, w).
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Triple {
    /// The rows u, v and w.
    pub rows: [usize; 3],
    /// T(R(u, v), R(v, w)).
    pub implied: f64,
    /// R(u, w).
    pub actual: f64,
}

/// Finds a row u with R(u, u) ≠ 1.
///
/// # Errors
///
/// [`Error::NotSquare`] unless the matrix is square.
pub fn reflexive(degrees: &DMatrix<f64>) -> Result<Option<usize>, Error> {
    Ok((0..side(degrees)?).find(|&u| degrees[(u, u)] < 1.0 - TOLERANCE))
}

/// Finds rows u and v with R(u, v) ≠ R(v, u).
///
/// # Errors
///
/// [`Error::NotSquare`] unless the matrix is square.
pub fn symmetric(degrees: &DMatrix<f64>) -> Result<Option<[usize; 2]>, Error> {
    let n = side(degrees)?;
    let mut pairs = (0..n).flat_map(|u| (u + 1..n).map(move |v| [u, v]));
    Ok(pairs.find(|&[u, v]| (degrees[(u, v)] - degrees[(v, u)]).abs() > TOLERANCE))
}

/// Finds rows that break T-transitivity. The time is cubic in the rows.
///
/// # Errors
///
/// [`Error::NotSquare`] unless the matrix is square, and [`Error::Cancelled`] if the observer
/// cancels.
pub fn transitive(
    degrees: &DMatrix<f64>,
    tnorm: &impl TNorm,
    observer: &dyn Observer,
) -> Result<Option<Triple>, Error> {
    let n = side(degrees)?;
    // nalgebra stores columns, and the inner loop walks rows.
    let transposed = degrees.transpose();
    let row = |u: usize| &transposed.as_slice()[u * n..][..n];
    observer.begin("checking triples", n as u64);
    let failure = (0..n).into_par_iter().find_map_first(|u| match observer.advance(1) {
        Err(cancelled) => Some(Err(cancelled.into())),
        Ok(()) => (0..n).find_map(|v| {
            let w = dispatch!(Level::new(), _ => first_excess(tnorm, row(u)[v], row(v), row(u)))?;
            let implied = tnorm.apply(row(u)[v], row(v)[w]);
            Some(Ok(Triple { rows: [u, v, w], implied, actual: row(u)[w] }))
        }),
    });
    failure.transpose()
}

#[inline(always)]
fn first_excess(tnorm: &impl TNorm, uv: f64, from_v: &[f64], from_u: &[f64]) -> Option<usize> {
    let mut exceeds =
        from_v.iter().zip(from_u).map(|(&vw, &uw)| tnorm.apply(uv, vw) > uw + TOLERANCE);
    // A scan without an early exit vectorises, and nearly every scan finds nothing.
    let any = exceeds.clone().fold(false, |any, this| any | this);
    if any { exceeds.position(|this| this) } else { None }
}

fn side(degrees: &DMatrix<f64>) -> Result<usize, Error> {
    crate::dense::validate(degrees)?;
    let (rows, columns) = degrees.shape();
    if rows == columns { Ok(rows) } else { Err(Error::NotSquare { rows, columns }) }
}
