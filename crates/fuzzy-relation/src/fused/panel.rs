//! Rows packed for the vector loops.

use std::sync::LazyLock;

use fearless_simd::{Level, dispatch, prelude::*};
use rayon::prelude::*;

use super::capped::Capped;
use super::line::{Line, ROWS};
use crate::distance::{Numeric, Side, Sides};
use crate::{Distances, Weights};

/// The rows of a panel that the innermost loop takes together.
pub(super) const BAND: usize = 4;

/// The panels in a block, the unit of work: two blocks fit in the second-level cache.
const BLOCK_PANELS: usize = 8;

/// The value of −d²/2 for a pair that must not count. Twice it is still finite.
pub(super) const EXCLUDED: f64 = -1e300;

/// Stands for a missing interval: it makes any distance exceed every true one.
pub(super) const GAP: f64 = 1e100;

/// Up to [`ROWS`] rows, a line per attribute. [`tile`](super::tile) explains the terms.
#[derive(Default)]
pub(super) struct Panel {
    /// The table's row in each lane. The lanes after these are padding.
    pub rows: Vec<usize>,
    /// A row's share of −d²/2 that no other row affects, and [`EXCLUDED`] for padding.
    pub bias: Line,
    /// Offsets from the centre, 0 where missing.
    pub offsets: Vec<Line>,
    /// How many triples of `offsets` are multiplied by Winograd's identity.
    triple_count: usize,
    /// For each attribute with gaps, what to give back when the other row's cell is missing.
    pub refunds: Vec<Line>,
    /// For each band of rows, the places in `refunds` of their missing cells. Rows with fewer
    /// gaps point at its last line, which is zeros. A complete panel lists no bands.
    pub gaps: Vec<Vec<[u32; BAND]>>,
    /// Offsets from the centre, NaN where missing, for differences that may exceed 1.
    pub differenced: Vec<Line>,
    /// The attributes that are taken as capped differences.
    pub capped: Capped,
    /// Nominal attributes.
    pub codes: Vec<Line<u32>>,
    /// Interval attributes, and whether each has a gap in this panel, where it holds [`GAP`].
    pub ranges: Vec<([Line; 2], bool)>,
    /// Set-valued attributes.
    pub sets: Vec<Vec<Line<u32>>>,
    /// The rows' factors in [`Weights`].
    pub factors: Vec<Line>,
}

impl Panel {
    /// The offsets that are multiplied in triples, and the rest.
    #[inline(always)]
    pub fn triples(&self) -> (&[[Line; 3]], &[Line]) {
        let (triples, rest) = self.offsets.split_at(3 * self.triple_count);
        (triples.as_chunks().0, rest)
    }
}

/// Whether Winograd's identity pays. It needs additions that run beside multiply-adds rather than
/// in their place, as on AMD's processors, and the 32 registers of AVX-512.
fn winograd_pays() -> bool {
    static ANSWER: LazyLock<bool> = LazyLock::new(|| {
        #[cfg(target_arch = "x86_64")]
        return is_x86_feature_detected!("avx512f")
            && std::arch::x86_64::__cpuid(0).ebx.to_le_bytes() == *b"Auth";
        #[cfg(not(target_arch = "x86_64"))]
        false
    });
    *ANSWER
}

/// Whether gaps are so common that capped differences beat refunds.
fn caps_pay(level: Level, distances: &Distances) -> bool {
    #[inline(always)]
    fn vectors<S: Simd>(_: S) -> usize {
        Line::vectors::<S>()
    }
    // The first share is measured with AVX2. The second is from counting instructions, for
    // processors on which all three of a capped difference compete with multiply-adds.
    let least = if dispatch!(level, simd => vectors(simd)) == 8 { 0.12 } else { 0.35 };
    let gappy = || distances.numeric.iter().filter(|attribute| attribute.has_gaps);
    let cells = gappy().flat_map(|attribute| attribute.cells.of(Side::Reference));
    cells.filter(|cell| cell.is_nan()).count() as f64
        > least * (gappy().count() * distances.references) as f64
}

/// Panels whose rows share a class, so that a class's sum is a plain addition.
pub(super) struct Block {
    pub class: usize,
    pub panels: Vec<Panel>,
}

/// How the rows of a relation are packed.
pub(super) struct Layout<'a> {
    pub distances: &'a Distances,
    /// Whether dot products are accurate enough. Differences are slower, but lose no digits.
    dot_products: bool,
    /// Whether to multiply by Winograd's identity, which trades multiplications for additions.
    pub winograd: bool,
    /// Whether attributes with gaps are [capped](super::capped) rather than refunded.
    pub caps_gaps: bool,
}

impl<'a> Layout<'a> {
    /// `sharpness` is the greatest 1/δ² that will multiply the distances.
    pub fn new(level: Level, distances: &'a Distances, sharpness: f64) -> Self {
        const ALLOWED_ERROR: f64 = 4e-10;
        let largest_norm = |side, rows| {
            let mut norms = vec![0.0; rows];
            for attribute in &distances.numeric {
                for (row, norm) in norms.iter_mut().enumerate() {
                    *norm += squared_or_one(attribute.offset(side, row));
                }
            }
            norms.into_iter().fold(0.0, f64::max)
        };
        let mut largest = largest_norm(Side::Reference, distances.references);
        if !distances.square {
            largest = largest.max(largest_norm(Side::Query, distances.queries));
        }
        // A dot product's partial sums reach the squared norm, and each step rounds one of them.
        let steps = (distances.numeric.len() + 4) as f64;
        let error = f64::EPSILON / 2.0 * steps.sqrt() * largest * sharpness;
        Self {
            distances,
            dot_products: error <= ALLOWED_ERROR,
            winograd: winograd_pays(),
            caps_gaps: caps_pay(level, distances),
        }
    }

    /// Packs the reference rows that are evidence.
    pub fn blocks(&self, weights: &Weights) -> Vec<Block> {
        let gaps = self.gap_counts(Side::Reference, 0..weights.rows());
        let mut rows: Vec<usize> =
            (0..weights.rows()).filter(|&row| weights.class(row).is_some()).collect();
        rows.par_sort_unstable_by_key(|&row| (weights.class(row), gaps[row], row));
        let classes = rows.chunk_by(|&a, &b| weights.class(a) == weights.class(b));
        let runs: Vec<&[usize]> =
            classes.flat_map(|rows| rows.chunks(BLOCK_PANELS * ROWS)).collect();
        let pack = |rows| self.panel(Side::Reference, rows, weights.factors());
        runs.into_par_iter()
            .map(|rows| Block {
                class: weights.class(rows[0]).unwrap_or_default(),
                panels: rows.chunks(ROWS).map(pack).collect(),
            })
            .collect()
    }

    /// The missing numbers in each row. Sorting rows by this makes the loops over gaps
    /// predictable, and lets panels of complete rows skip them.
    pub fn gap_counts(&self, side: Side, rows: impl Iterator<Item = usize>) -> Vec<usize> {
        let gappy = self.distances.numeric.iter().filter(|attribute| attribute.has_gaps);
        let gappy: Vec<&[f64]> = gappy.map(|attribute| attribute.cells.of(side)).collect();
        rows.map(|row| gappy.iter().filter(|cells| cells[row].is_nan()).count()).collect()
    }

    fn is_capped(&self, attribute: &Numeric) -> bool {
        self.distances.square && (!self.dot_products || (self.caps_gaps && attribute.has_gaps))
    }

    pub fn panel(&self, side: Side, rows: &[usize], factors: &[Vec<f64>]) -> Panel {
        let Distances { numeric, nominal, ranges, sets, .. } = self.distances;
        let codes = |codes: &Sides<u32>| gather(rows, |row| codes.of(side)[row]);
        let ends = |ends: &Sides<[f64; 2]>| {
            let cell = |row: usize| {
                if ends.of(side)[row][0].is_nan() { [GAP, -GAP] } else { ends.of(side)[row] }
            };
            (
                [0, 1].map(|end| gather(rows, |row| cell(row)[end])),
                rows.iter().any(|&row| cell(row)[0] == GAP),
            )
        };
        let mut panel = Panel {
            rows: rows.to_vec(),
            codes: nominal.iter().map(codes).collect(),
            ranges: ranges.iter().map(ends).collect(),
            sets: sets.iter().map(|words| words.iter().map(codes).collect()).collect(),
            factors: factors.iter().map(|factor| gather(rows, |row| factor[row])).collect(),
            ..Panel::default()
        };
        panel.bias[rows.len()..].fill(EXCLUDED);
        let line = |attribute: &Numeric| gather(rows, |row| attribute.offset(side, row));
        let (capped, numeric): (Vec<_>, Vec<_>) =
            numeric.iter().partition(|attribute| self.is_capped(attribute));
        panel.capped = Capped::new(capped.into_iter().map(line).collect());
        let offsets: Vec<Line> = numeric.iter().copied().map(line).collect();
        if !self.dot_products {
            panel.differenced = offsets;
            return panel;
        }
        let gappy =
            || offsets.iter().zip(&numeric).filter(|(_, a)| a.has_gaps).map(|(line, _)| line);
        for line in &offsets {
            panel
                .bias
                .iter_mut()
                .zip(line.iter())
                .for_each(|(bias, &z)| *bias -= squared_or_one(z) / 2.0);
        }
        let refund = |z: f64| if z.is_nan() { 0.25 } else { z * z / 2.0 };
        panel.refunds.reserve_exact(gappy().count() + 1);
        panel.refunds.extend(gappy().map(|line| Line(line.map(refund))).chain([Line::default()]));
        panel.gaps = gap_lists(&gappy().collect::<Vec<_>>());
        panel.offsets = offsets;
        panel
            .offsets
            .iter_mut()
            .flat_map(|line| &mut line.0)
            .filter(|z| z.is_nan())
            .for_each(|z| *z = 0.0);
        panel.triple_count = if self.winograd { numeric.len() / 3 } else { 0 };
        for [first, second, _] in &panel.offsets.as_chunks().0[..panel.triple_count] {
            (0..ROWS).for_each(|lane| panel.bias[lane] -= first[lane] * second[lane]);
        }
        panel
    }
}

fn gap_lists(lines: &[&Line]) -> Vec<Vec<[u32; BAND]>> {
    let zeros = [lines.len() as u32; BAND];
    let mut bands = vec![Vec::new(); ROWS / BAND];
    let mut counts = [0; ROWS];
    for (line, place) in lines.iter().zip(0..) {
        for lane in (0..ROWS).filter(|&lane| line[lane].is_nan()) {
            let band = &mut bands[lane / BAND];
            if counts[lane] == band.len() {
                band.push(zeros);
            }
            band[counts[lane]][lane % BAND] = place;
            counts[lane] += 1;
        }
    }
    if counts == [0; ROWS] { Vec::new() } else { bands }
}

fn gather<T: Copy + Default>(rows: &[usize], cell: impl Fn(usize) -> T) -> Line<T> {
    Line(std::array::from_fn(|lane| rows.get(lane).map_or_else(T::default, |&row| cell(row))))
}

fn squared_or_one(offset: f64) -> f64 {
    if offset.is_nan() { 1.0 } else { offset * offset }
}
