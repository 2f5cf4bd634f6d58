//! A table against itself, with each pair of rows visited once.
//!
//! A pair of blocks adds to the sums of both. The triangle of pairs is split recursively, so that
//! tasks which run side by side never share a block, and every sum gets its terms in an order
//! that no thread count or timing can change.

use fearless_simd::{dispatch, prelude::*};
use trisect_progress::{Cancelled, Observer};

use super::accumulate::{self, HEADROOM};
use super::line::{Line, ROWS};
use super::panel::{Block, EXCLUDED};
use super::{Pass, tile};
use crate::{OwnVote, Sums};

/// A block with its sums: a line per panel, bandwidth and column of the result, in that order.
struct Tally<'a> {
    block: &'a Block,
    sums: Vec<Line>,
}

/// The sums of the rows that have a class. The others get zeros.
pub(super) fn sums(pass: &Pass, observer: &dyn Observer) -> Result<Vec<Sums>, Cancelled> {
    let (weights, width) = (pass.weights, pass.weights.width());
    let per_panel = pass.rates.len() * width;
    let mut tallies: Vec<Tally> = (pass.blocks.iter())
        .map(|block| Tally { block, sums: vec![Line::default(); block.panels.len() * per_panel] })
        .collect();
    let blocks = tallies.len() as u64;
    observer.begin("comparing rows", blocks * (blocks + 1) / 2);
    triangle(pass, &mut tallies, observer)?;

    let mut results = vec![Sums::zeros(weights.rows(), weights); pass.rates.len()];
    for Tally { block, sums } in tallies {
        for (panel, sums) in block.panels.iter().zip(sums.chunks_exact(per_panel.max(1))) {
            for (result, lines) in results.iter_mut().zip(sums.chunks_exact(width)) {
                for (lane, &row) in panel.rows.iter().enumerate() {
                    pass.unpack(lines, lane, result, row);
                    if pass.own == OwnVote::Counted {
                        weights.add(row, 2f64.powi(HEADROOM), result.scaled_mut(row));
                    }
                }
            }
        }
    }
    Ok(results)
}

fn triangle(pass: &Pass, tallies: &mut [Tally], observer: &dyn Observer) -> Result<(), Cancelled> {
    match tallies {
        [] => Ok(()),
        [only] => {
            let left = dispatch!(pass.level, simd => cross(simd, pass, only.block, only));
            only.absorb(pass, only.block.class, &left);
            observer.advance(1)
        }
        _ => {
            let (top, bottom) = halves(tallies);
            both(|| triangle(pass, top, observer), || triangle(pass, bottom, observer))?;
            rectangle(pass, top, bottom, observer)
        }
    }
}

fn rectangle(
    pass: &Pass,
    lefts: &mut [Tally],
    rights: &mut [Tally],
    observer: &dyn Observer,
) -> Result<(), Cancelled> {
    if lefts.len() > 1 && rights.len() > 1 {
        let ((a, b), (c, d)) = (halves(lefts), halves(rights));
        both(|| rectangle(pass, a, c, observer), || rectangle(pass, b, d, observer))?;
        return both(|| rectangle(pass, a, d, observer), || rectangle(pass, b, c, observer));
    }
    for left in lefts.iter_mut() {
        for right in rights.iter_mut() {
            let sums = dispatch!(pass.level, simd => cross(simd, pass, left.block, right));
            left.absorb(pass, right.block.class, &sums);
        }
    }
    observer.advance((lefts.len() * rights.len()) as u64)
}

fn halves<T>(items: &mut [T]) -> (&mut [T], &mut [T]) {
    items.split_at_mut(items.len() / 2)
}

fn both(
    first: impl FnOnce() -> Result<(), Cancelled> + Send,
    second: impl FnOnce() -> Result<(), Cancelled> + Send,
) -> Result<(), Cancelled> {
    let (first, second) = rayon::join(first, second);
    first.and(second)
}

/// Adds to the sums of `right`, and returns those of `left` over the rows of `right`: a line per
/// panel, bandwidth and factor.
#[inline(always)]
fn cross<S: Simd>(simd: S, pass: &Pass, left: &Block, right: &mut Tally) -> Vec<Line> {
    let (factors, width) = (pass.weights.sums_per_class(), pass.weights.width());
    let diagonal = std::ptr::eq(left, right.block);
    let zeros = [S::f64s::splat(simd, 0.0); ROWS];
    let mut partial = vec![zeros; pass.rates.len() * factors];
    let mut totals = Vec::with_capacity(left.panels.len() * partial.len());
    let mut tiles = [[Line::default(); ROWS]; 2];
    for (i, left_panel) in left.panels.iter().enumerate() {
        for (j, right_panel) in
            right.block.panels.iter().enumerate().skip(if diagonal { i } else { 0 })
        {
            tile::fill(simd, left_panel, right_panel, &mut tiles);
            let tile = &mut tiles[0];
            if diagonal && i == j {
                tile.iter_mut().enumerate().for_each(|(row, line)| line[..=row].fill(EXCLUDED));
            }
            for (r, (&rate, partial)) in
                pass.rates.iter().zip(partial.chunks_exact_mut(factors)).enumerate()
            {
                let sums =
                    &mut right.sums[(j * pass.rates.len() + r) * width + left.class * factors..];
                accumulate::add::<S, true>(
                    simd,
                    tile,
                    rate,
                    (left_panel, partial),
                    (right_panel, sums),
                );
            }
        }
        for partial in &mut partial {
            let mut line = Line::default();
            for (total, lanes) in line.iter_mut().zip(partial.iter()) {
                *total = lanes.reduce_sum();
            }
            totals.push(line);
            *partial = zeros;
        }
    }
    totals
}

impl Tally<'_> {
    /// Adds what [`cross`] returned for rows of `class`.
    fn absorb(&mut self, pass: &Pass, class: usize, totals: &[Line]) {
        let (factors, width) = (pass.weights.sums_per_class(), pass.weights.width());
        for (sums, totals) in self.sums.chunks_exact_mut(width).zip(totals.chunks_exact(factors)) {
            for (line, more) in sums[class * factors..].iter_mut().zip(totals) {
                line.iter_mut().zip(more.iter()).for_each(|(sum, more)| *sum += more);
            }
        }
    }
}
