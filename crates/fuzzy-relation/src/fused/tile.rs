//! −d²/2 for every pair of rows in two panels.
//!
//! For offsets x and y from the column's centre, −(x − y)²/2 = xy − x²/2 − y²/2: one multiply-add
//! per pair, plus a *bias* per row. A missing cell has offset 0 and bias −1/2. That is right once
//! the other row gets its own bias back, which is the *refund*: y²/2, or 1/4 each if both cells
//! are missing. So gaps cost in proportion to their number, and where they are many,
//! [capped differences](super::capped) take over.

use fearless_simd::prelude::*;

use super::line::{Line, ROWS, Tile, load_line, store_line};
use super::panel::{BAND, GAP, Panel};

/// The most lanes in a vector.
const MAX_LANES: usize = 8;

/// Fills the first of two tiles. The second is scratch space.
#[inline(always)]
pub(super) fn fill<S: Simd>(simd: S, left: &Panel, right: &Panel, tiles: &mut [Tile; 2]) {
    // Only AVX-512 has both the lanes and the 32 registers for a patch as wide as a line.
    if S::f64s::LEN == 8 {
        numeric_terms::<S, 4>(simd, left, right, tiles);
    } else {
        numeric_terms::<S, 2>(simd, left, right, tiles);
    }
    left.capped.add_to(simd, &right.capped, &mut tiles[0]);
    if !left.ranges.is_empty() {
        ranges(simd, left, right, &mut tiles[0]);
    }
    if !(left.codes.is_empty() && left.sets.is_empty()) {
        mismatches(simd, left, right, &mut tiles[0]);
    }
    if !left.differenced.is_empty() {
        differences(simd, left, right, &mut tiles[0]);
    }
}

#[inline(always)]
fn numeric_terms<S: Simd, const WIDTH: usize>(
    simd: S,
    left: &Panel,
    right: &Panel,
    tiles: &mut [Tile; 2],
) {
    let [tile, swapped] = tiles;
    // Refunds are added a left row at a time, so those for the right panel's gaps are summed
    // with the panels swapped, and then transposed.
    let mut in_tile = !right.gaps.is_empty();
    let strips = Line::vectors::<S>() / WIDTH;
    if in_tile {
        refund_rows(simd, right, left, false, swapped);
        transpose(simd, swapped, tile);
    }
    // Looking a gap up is worth it only for a whole line, so narrower patches leave that alone.
    if strips > 1 && !left.gaps.is_empty() {
        refund_rows(simd, left, right, in_tile, tile);
        in_tile = true;
    }
    for strip in 0..strips {
        for band in 0..ROWS / BAND {
            let patch = Patch::<S, WIDTH> { simd, band, strip };
            let mut sums = if in_tile { patch.load(tile) } else { patch.biases(left, right) };
            if strips == 1 {
                patch.add_refunds(left, right, &mut sums);
            }
            patch.add_products(left, right, &mut sums);
            patch.store(sums, tile);
        }
    }
}

/// Adds the refunds for the left panel's gaps to the tile if `in_tile`, or else to the biases.
#[inline(always)]
fn refund_rows<S: Simd>(simd: S, left: &Panel, right: &Panel, in_tile: bool, tile: &mut Tile) {
    if Line::vectors::<S>() == 4 {
        // Four sums do not hide the latency of an addition, but those of a band do.
        for band in 0..ROWS / BAND {
            let patch = Patch::<S, 4> { simd, band, strip: 0 };
            let mut sums = if in_tile { patch.load(tile) } else { patch.biases(left, right) };
            patch.add_refunds(left, right, &mut sums);
            patch.store(sums, tile);
        }
        return;
    }
    for (row, line) in tile.iter_mut().enumerate() {
        let (start, bias) = if in_tile { (&*line, 0.0) } else { (&right.bias, left.bias[row]) };
        let mut sums = load_line(simd, start);
        for sum in &mut sums[..Line::vectors::<S>()] {
            *sum += bias;
        }
        for gaps in &left.gaps[row / BAND] {
            let refunds = &right.refunds[gaps[row % BAND] as usize];
            for (j, sum) in sums[..Line::vectors::<S>()].iter_mut().enumerate() {
                *sum += refunds.load(simd, j);
            }
        }
        store_line::<S>(&sums, line);
    }
}

/// A part of a tile that fits in registers: a band of rows by a strip of `WIDTH` vectors.
#[derive(Clone, Copy)]
struct Patch<S, const WIDTH: usize> {
    simd: S,
    band: usize,
    strip: usize,
}

type Registers<S, const WIDTH: usize> = [[<S as Simd>::f64s; WIDTH]; BAND];

impl<S: Simd, const WIDTH: usize> Patch<S, WIDTH> {
    /// A left panel's values for this patch's rows.
    #[inline(always)]
    fn rows(self, line: &Line) -> &[f64; BAND] {
        &line.as_chunks().0[self.band]
    }

    /// A right panel's values for this patch's lanes.
    #[inline(always)]
    fn lanes(self, line: &Line) -> [S::f64s; WIDTH] {
        line.load_several(self.simd, self.strip * WIDTH)
    }

    #[inline(always)]
    fn load(self, tile: &Tile) -> Registers<S, WIDTH> {
        let [a, b, c, d] = &tile.as_chunks().0[self.band];
        [self.lanes(a), self.lanes(b), self.lanes(c), self.lanes(d)]
    }

    #[inline(always)]
    fn store(self, sums: Registers<S, WIDTH>, tile: &mut Tile) {
        for (line, sums) in tile[self.band * BAND..].iter_mut().zip(sums) {
            for (j, sum) in sums.into_iter().enumerate() {
                line.store::<S>(self.strip * WIDTH + j, sum);
            }
        }
    }

    #[inline(always)]
    fn biases(self, left: &Panel, right: &Panel) -> Registers<S, WIDTH> {
        let mut sums = [self.lanes(&right.bias); BAND];
        for (sums, &bias) in sums.iter_mut().zip(self.rows(&left.bias)) {
            for sum in sums {
                *sum += bias;
            }
        }
        sums
    }

    #[inline(always)]
    fn add_refunds(self, left: &Panel, right: &Panel, sums: &mut Registers<S, WIDTH>) {
        for gaps in left.gaps.get(self.band).map_or(&[][..], Vec::as_slice) {
            for (sums, &gap) in sums.iter_mut().zip(gaps) {
                for (sum, refund) in sums.iter_mut().zip(self.lanes(&right.refunds[gap as usize])) {
                    *sum += refund;
                }
            }
        }
    }

    #[inline(always)]
    fn add_products(self, left: &Panel, right: &Panel, sums: &mut Registers<S, WIDTH>) {
        let ((left_triples, left_rest), (right_triples, right_rest)) =
            (left.triples(), right.triples());
        // Winograd's identity: x₁y₁ + x₂y₂ = (x₁ + y₂)(x₂ + y₁) − x₁x₂ − y₁y₂, whose last terms
        // are in the biases. With one plain product, that keeps adders and multipliers equally busy.
        for ([x1, x2, x3], [y1, y2, y3]) in left_triples.iter().zip(right_triples) {
            let (x1, x2, y1, y2) = (self.rows(x1), self.rows(x2), self.lanes(y1), self.lanes(y2));
            for (i, sums) in sums.iter_mut().enumerate() {
                for (j, sum) in sums.iter_mut().enumerate() {
                    *sum = (y2[j] + x1[i]).mul_add(y1[j] + x2[i], *sum);
                }
            }
            self.add_product(x3, y3, sums);
        }
        for (x, y) in left_rest.iter().zip(right_rest) {
            self.add_product(x, y, sums);
        }
    }

    #[inline(always)]
    fn add_product(self, x: &Line, y: &Line, sums: &mut Registers<S, WIDTH>) {
        let y = self.lanes(y);
        for (sums, &x) in sums.iter_mut().zip(self.rows(x)) {
            for (j, sum) in sums.iter_mut().enumerate() {
                *sum = y[j].mul_add(x, *sum);
            }
        }
    }
}

#[inline(always)]
fn transpose<S: Simd>(simd: S, from: &Tile, to: &mut Tile) {
    let lanes = S::f64s::LEN;
    for (column, from) in from.chunks_exact(lanes).enumerate() {
        for (row, to) in to.chunks_exact_mut(lanes).enumerate() {
            let mut square = [S::f64s::splat(simd, 0.0); MAX_LANES];
            for (vector, line) in square.iter_mut().zip(from) {
                *vector = line.load(simd, row);
            }
            // log₂(lanes) perfect shuffles transpose a square.
            for _ in 0..lanes.ilog2() {
                let before = square;
                for i in 0..lanes / 2 {
                    (square[2 * i], square[2 * i + 1]) =
                        before[i].interleave(before[i + lanes / 2]);
                }
            }
            for (line, vector) in to.iter_mut().zip(square) {
                line.store::<S>(column, vector);
            }
        }
    }
}

/// Counts in 32-bit lanes, so that one comparison serves twice as many pairs.
#[inline(always)]
fn mismatches<S: Simd>(simd: S, left: &Panel, right: &Panel, tile: &mut Tile) {
    const HEIGHT: usize = 8;
    let lanes = S::u32s::LEN;
    for part in 0..ROWS / lanes {
        for (band, lines) in tile.chunks_exact_mut(HEIGHT).enumerate() {
            let mut counts = [S::u32s::splat(simd, 0); HEIGHT];
            for (xs, ys) in left.codes.iter().zip(&right.codes) {
                let ys = S::u32s::from_slice(simd, &ys[part * lanes..][..lanes]);
                for (i, count) in counts.iter_mut().enumerate() {
                    *count = ys.simd_eq(xs[band * HEIGHT + i]).select(*count, *count + 1);
                }
            }
            for (left_words, right_words) in left.sets.iter().zip(&right.sets) {
                let mut shared = [S::u32s::splat(simd, 0); HEIGHT];
                for (xs, ys) in left_words.iter().zip(right_words) {
                    let ys = S::u32s::from_slice(simd, &ys[part * lanes..][..lanes]);
                    for (i, shared) in shared.iter_mut().enumerate() {
                        *shared |= ys & xs[band * HEIGHT + i];
                    }
                }
                for (count, shared) in counts.iter_mut().zip(shared) {
                    *count = shared.simd_eq(0).select(*count + 1, *count);
                }
            }
            for (line, count) in lines.iter_mut().zip(counts) {
                let (low, high) = (count.to_float::<S::f32s>() * -0.5).widen();
                line.add(simd, 2 * part, low);
                line.add(simd, 2 * part + 1, high);
            }
        }
    }
}

#[inline(always)]
fn ranges<S: Simd>(simd: S, left: &Panel, right: &Panel, tile: &mut Tile) {
    let one = S::f64s::splat(simd, 1.0);
    for (row, line) in tile.iter_mut().enumerate() {
        let mut squares = load_line(simd, &Line::default());
        for (([a, b], left_gaps), ([other_a, other_b], right_gaps)) in
            left.ranges.iter().zip(&right.ranges)
        {
            let (a, b) = (S::f64s::splat(simd, a[row]), S::f64s::splat(simd, b[row]));
            for (j, square) in squares[..Line::vectors::<S>()].iter_mut().enumerate() {
                let mut distance =
                    (a - other_b.load(simd, j)).max(other_a.load(simd, j) - b).max(0.0);
                if left_gaps | right_gaps {
                    distance = distance.simd_gt(GAP / 2.0).select(one, distance);
                }
                *square = distance.mul_add(distance, *square);
            }
        }
        for (j, &square) in squares[..Line::vectors::<S>()].iter().enumerate() {
            line.add(simd, j, square * -0.5);
        }
    }
}

#[inline(always)]
fn differences<S: Simd>(simd: S, left: &Panel, right: &Panel, tile: &mut Tile) {
    let one = S::f64s::splat(simd, 1.0);
    for (row, line) in tile.iter_mut().enumerate() {
        let mut squares = load_line(simd, &Line::default());
        for (xs, ys) in left.differenced.iter().zip(&right.differenced) {
            for (j, square) in squares[..Line::vectors::<S>()].iter_mut().enumerate() {
                let difference = ys.load(simd, j) - xs[row];
                let distance = difference.is_nan().select(one, difference);
                *square = distance.mul_add(distance, *square);
            }
        }
        for (j, &square) in squares[..Line::vectors::<S>()].iter().enumerate() {
            line.add(simd, j, square * -0.5);
        }
    }
}
