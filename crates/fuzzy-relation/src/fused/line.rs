//! The shapes that every vector loop works on: a line of values, and a tile of lines.

use std::ops::{Deref, DerefMut};

use fearless_simd::prelude::*;

/// The rows in a panel.
pub(super) const ROWS: usize = 32;

/// The most vectors in a line. An array of this size is used only up to the instruction set's own
/// number, and the compiler drops the rest.
pub(super) const MAX_VECTORS: usize = 16;

/// A line per row of the left panel, with a lane per row of the right one.
pub(super) type Tile = [Line; ROWS];

/// One value for each row of a panel, aligned to the widest vectors.
#[derive(Debug, Clone, Copy, Default)]
#[repr(align(64))]
pub(super) struct Line<T = f64>(pub [T; ROWS]);

impl<T> Deref for Line<T> {
    type Target = [T; ROWS];

    #[inline(always)]
    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl<T> DerefMut for Line<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.0
    }
}

impl Line {
    /// The number of vectors in a line.
    #[inline(always)]
    pub const fn vectors<S: Simd>() -> usize {
        ROWS / S::f64s::LEN
    }

    #[inline(always)]
    pub fn load<S: Simd>(&self, simd: S, vector: usize) -> S::f64s {
        S::f64s::from_slice(simd, &self[vector * S::f64s::LEN..][..S::f64s::LEN])
    }

    #[inline(always)]
    pub fn load_several<S: Simd, const N: usize>(&self, simd: S, first: usize) -> [S::f64s; N] {
        let mut vectors = [S::f64s::splat(simd, 0.0); N];
        for (j, vector) in vectors.iter_mut().enumerate() {
            *vector = self.load(simd, first + j);
        }
        vectors
    }

    #[inline(always)]
    pub fn store<S: Simd>(&mut self, vector: usize, value: S::f64s) {
        value.store_slice(&mut self[vector * S::f64s::LEN..][..S::f64s::LEN]);
    }

    #[inline(always)]
    pub fn add<S: Simd>(&mut self, simd: S, vector: usize, value: S::f64s) {
        self.store::<S>(vector, self.load(simd, vector) + value);
    }
}

#[inline(always)]
pub(super) fn load_line<S: Simd>(simd: S, line: &Line) -> [S::f64s; MAX_VECTORS] {
    let mut vectors = [S::f64s::splat(simd, 0.0); MAX_VECTORS];
    for (j, vector) in vectors[..Line::vectors::<S>()].iter_mut().enumerate() {
        *vector = line.load(simd, j);
    }
    vectors
}

#[inline(always)]
pub(super) fn store_line<S: Simd>(vectors: &[S::f64s; MAX_VECTORS], line: &mut Line) {
    for (j, &vector) in vectors[..Line::vectors::<S>()].iter().enumerate() {
        line.store::<S>(j, vector);
    }
}
