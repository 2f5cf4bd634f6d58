//! Columns that read as numbers without a hitch, and yet may mean something else.

/// The usual codes for "missing", "refused" and "does not apply".
const CODES: [f64; 16] = [
    -99_999.0,
    -9999.0,
    -999.0,
    -99.0,
    -9.0,
    -8.0,
    -7.0,
    -1.0,
    99.0,
    998.0,
    999.0,
    9998.0,
    9999.0,
    99_999.0,
    999_999.0,
    9_999_999.0,
];

/// A code of nines lies this many times above the greatest real value.
const APART: f64 = 2.0;

/// Beside smaller values, -1 may well be one more step of a scale.
const LEAST_TOP: f64 = 10.0;

/// The values that look like codes for missing: they repeat, and lie outside all the others.
pub(super) fn missing_codes(numbers: &[f64], [least, most]: [f64; 2]) -> Vec<f64> {
    if !CODES.contains(&least) && !CODES.contains(&most) {
        return Vec::new();
    }
    let others = || numbers.iter().copied().filter(|number| !CODES.contains(number));
    let [low, high] = [f64::min, f64::max].map(|end| others().fold(f64::NAN, end));
    let is_outside = |code: f64| match code {
        -1.0 => low >= 0.0 && high >= LEAST_TOP,
        ..0.0 => low >= 0.0 || code < 2.0 * APART * low,
        _ => code > APART * high,
    };
    let repeats = |code: f64| numbers.iter().filter(|&&number| number == code).nth(1).is_some();
    CODES.into_iter().filter(|&code| is_outside(code) && repeats(code)).collect()
}

/// A row whose point may separate thousands. That is so if every point has three digits after it,
/// and the whole numbers are far larger than those with a point, as with `866` beside `2.399`.
pub(super) fn thousands(numbers: &[f64], text: impl Fn(usize) -> String) -> Option<usize> {
    let could_be = |number: &f64| {
        number.is_nan() || number.abs() < 1e3 && (number.abs() >= 1.0 || *number == 0.0)
    };
    if !numbers.iter().all(could_be) {
        return None;
    }
    let first = numbers.iter().position(|number| number.fract().abs() > 0.0)?;
    let mut sides = [Vec::new(), Vec::new()];
    for row in (first..numbers.len()).chain(0..first).filter(|&row| numbers[row].abs() > 0.0) {
        match text(row).split_once('.') {
            Some((_, digits)) if digits.len() != 3 => return None,
            split => sides[usize::from(split.is_some())].push(numbers[row].abs()),
        }
    }
    let [whole, pointed] = sides.map(|mut side| {
        side.sort_unstable_by(f64::total_cmp);
        side.get(side.len() / 2).copied().unwrap_or(f64::NAN)
    });
    (whole > 10.0 * pointed).then_some(first)
}
