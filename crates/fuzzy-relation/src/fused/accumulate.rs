//! From a tile of −d²/2 to sums of degrees.

use fearless_simd::prelude::*;

use super::line::{Line, ROWS, Tile, load_line, store_line};
use super::panel::Panel;

/// Degrees are summed times 2^HEADROOM. That nearly doubles the range of exponents before they
/// underflow, and still leaves room for 2^63 terms.
pub(crate) const HEADROOM: i32 = 960;

/// No scaled degree is below 2^FLOOR, which keeps slow subnormal numbers out of the loop.
pub(super) const FLOOR: i32 = -960;

/// A polynomial for 2^r on [−½, ½], highest power first: a minimax fit that is exact at 0, with
/// a relative error under 5e-11.
const POWER_OF_TWO: [f64; 8] = [
    1.5196172064277497e-05,
    0.0001546677023300694,
    0.0013333935121362668,
    0.009618038091708563,
    0.05550410365755175,
    0.24022651066811423,
    0.6931471807046422,
    1.0,
];

/// Vectors that go through the exponential side by side, to hide each step's latency.
const BATCH: usize = 4;

/// 2^(x·rate + HEADROOM) for x ≤ 0.
#[inline(always)]
pub(crate) fn scaled_power<S: Simd, const N: usize>(
    simd: S,
    mut xs: [S::f64s; N],
    rate: f64,
) -> [S::f64s; N] {
    // Adding 1.5·2^52 rounds to an integer and leaves it in the low bits, from where a shift
    // takes it to the exponent's.
    const ROUNDER: f64 = (3_u64 << 51) as f64 + HEADROOM as f64;
    let lowest = f64::from(FLOOR - HEADROOM) / rate;
    let mut rounded = xs;
    for (x, rounded) in xs.iter_mut().zip(&mut rounded) {
        let bounded = x.max(lowest);
        *rounded = bounded.mul_add(rate, ROUNDER);
        *x = bounded.mul_sub(rate, *rounded - ROUNDER);
    }
    let mut powers = [S::f64s::splat(simd, POWER_OF_TWO[0]); N];
    for &coefficient in &POWER_OF_TWO[1..] {
        for (power, &x) in powers.iter_mut().zip(&xs) {
            *power = power.mul_add(x, coefficient);
        }
    }
    for (power, rounded) in powers.iter_mut().zip(rounded) {
        *power = S::f64s::from_bits(power.to_bits() + (rounded.to_bits() << 52));
    }
    powers
}

/// Partial sums for each row of the left panel, whose lanes are still to be added up.
pub(super) type RowSums<S> = [<S as Simd>::f64s; ROWS];

/// Adds a tile's degrees to the right panel's sums, a line per factor, and if `BOTH` to the left
/// panel's too.
#[inline(always)]
pub(super) fn add<S: Simd, const BOTH: bool>(
    simd: S,
    tile: &Tile,
    rate: f64,
    (left, left_sums): (&Panel, &mut [RowSums<S>]),
    (right, right_sums): (&Panel, &mut [Line]),
) {
    if left.factors.is_empty() {
        let mut columns = load_line(simd, &right_sums[0]);
        for (row, line) in tile.iter().enumerate() {
            let mut total = if BOTH { left_sums[0][row] } else { columns[0] };
            for first in (0..Line::vectors::<S>()).step_by(BATCH) {
                let degrees = scaled_power(simd, line.load_several::<S, BATCH>(simd, first), rate);
                for (column, degree) in columns[first..].iter_mut().zip(degrees) {
                    *column += degree;
                }
                total += (degrees[0] + degrees[1]) + (degrees[2] + degrees[3]);
            }
            if BOTH {
                left_sums[0][row] = total;
            }
        }
        store_line::<S>(&columns, &mut right_sums[0]);
        return;
    }
    for (row, line) in tile.iter().enumerate() {
        for first in (0..Line::vectors::<S>()).step_by(BATCH) {
            let degrees = scaled_power(simd, line.load_several::<S, BATCH>(simd, first), rate);
            for (factor, sums) in left.factors.iter().zip(right_sums.iter_mut()) {
                for (j, degree) in degrees.into_iter().enumerate() {
                    sums.store::<S>(
                        first + j,
                        degree.mul_add(factor[row], sums.load(simd, first + j)),
                    );
                }
            }
            if BOTH {
                for (factor, sums) in right.factors.iter().zip(left_sums.iter_mut()) {
                    for (j, degree) in degrees.into_iter().enumerate() {
                        sums[row] = degree.mul_add(factor.load(simd, first + j), sums[row]);
                    }
                }
            }
        }
    }
}
