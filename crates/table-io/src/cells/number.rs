//! Numbers and intervals as they are typed.

use crate::Mark;

const CURRENCIES: [char; 5] = ['$', '€', '£', '¥', '₹'];

/// [`plain`] for a sign and up to eight more bytes, which it reads as one word, so that no
/// branch depends on the digits. `text` runs on past the cell's `length`.
#[inline(always)]
pub(super) fn short((text, length): (&[u8], usize), mark: u8) -> Option<f64> {
    const ONES: u64 = u64::MAX / 255;
    const POWERS: [f64; 8] = [1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7];
    let text: &[u8; 9] = text.first_chunk()?;
    let negative = usize::from(text[0] == b'-');
    let length = length.wrapping_sub(negative);
    if !(1..=8).contains(&length) {
        return None;
    }
    // Digits become their values, and the cell moves to the high bytes behind leading zeros.
    let word = (u64::from_le_bytes(*text[negative..].first_chunk()?) ^ (ONES * u64::from(b'0')))
        << (64 - 8 * length);
    let marks = word ^ (ONES * u64::from(mark ^ b'0'));
    let marks = marks.wrapping_sub(ONES) & !marks & (ONES * 0x80);
    // The digits before the first mark move up a byte, over it.
    let through = if marks == 0 { 0 } else { marks ^ (marks - 1) };
    let digits = (word << 8 & through) | (word & !through);
    if (digits | digits.wrapping_add(ONES * 0x76)) & (ONES * 0x80) != 0
        || (length == 1 && marks != 0)
    {
        return None;
    }
    let pairs = (digits.wrapping_mul(10) + (digits >> 8)) & 0x00ff_00ff_00ff_00ff;
    let fours = (pairs.wrapping_mul(100) + (pairs >> 16)) & 0x0000_ffff_0000_ffff;
    let whole = (fours as u32) * 10_000 + (fours >> 32) as u32;
    // Both numbers are exact, so their quotient is correctly rounded.
    let size = f64::from(whole) / POWERS[(through.leading_zeros() / 8 % 8) as usize];
    Some(f64::from_bits(size.to_bits() | (negative as u64) << 63))
}

/// A number without thousands separators or a unit, which is nearly every number.
#[inline]
pub(super) fn plain(cell: &str, mark: Mark) -> Option<f64> {
    let number = match mark {
        Mark::Point => cell.parse::<f64>().ok(),
        Mark::Comma => {
            let mut buffer = [0; 32];
            let copy = buffer.get_mut(..cell.len())?;
            for (to, from) in copy.iter_mut().zip(cell.bytes()) {
                *to = match from {
                    b',' => b'.',
                    b'.' => return None,
                    other => other,
                };
            }
            str::from_utf8(copy).ok()?.parse().ok()
        }
    };
    number.filter(|number| number.is_finite())
}

/// Any number, which may be infinite. A percentage is a hundredth, as in a spreadsheet.
pub(crate) fn parse(cell: &str, mark: Mark) -> Option<f64> {
    if let Some(number) = plain(cell, mark) {
        return Some(number);
    }
    let (cell, percent) = cell.strip_suffix('%').map_or((cell, ""), |rest| (rest, "e-2"));
    let cell = cell.trim_matches(|c: char| CURRENCIES.contains(&c) || c.is_whitespace());
    let (sign, cell) = cell.strip_prefix(['-', '−']).map_or(("", cell), |rest| ("-", rest));
    let cell = cell.trim_start_matches(CURRENCIES);
    if !cell.starts_with(|c: char| c.is_ascii_digit() || "+.,iI".contains(c)) {
        return None;
    }
    let (point, other) = if mark == Mark::Point { ('.', ',') } else { (',', '.') };
    let (whole, fraction) = cell.split_once(point).map_or((cell, None), |(a, b)| (a, Some(b)));
    let groups: Vec<&str> = whole.split([other, ' ', '\u{a0}', '\u{202f}', '\'', '’']).collect();
    if let [first, middle @ .., last] = &groups[..] {
        // Groups of two are India's lakhs and crores.
        let sized = (1..=3).contains(&first.len())
            && last.len() == 3
            && middle
                .iter()
                .all(|group| group.len() == 3 || (group.len() == 2 && mark == Mark::Point));
        if !sized || first.starts_with('0') || !groups.concat().bytes().all(|b| b.is_ascii_digit())
        {
            return None;
        }
    }
    let fraction = fraction.map_or(String::new(), |digits| format!(".{digits}"));
    format!("{sign}{}{fraction}{percent}", groups.concat()).parse().ok()
}

/// Whether a cell is a finite number under either decimal mark.
pub(crate) fn is_number(cell: &str) -> bool {
    [Mark::Point, Mark::Comma].into_iter().any(|mark| parse(cell, mark).is_some_and(f64::is_finite))
}

/// Whether a cell is digits that a number would not keep: with a leading zero, or too many.
pub(super) fn is_code(cell: &str) -> bool {
    const EXACT_DIGITS: usize = 15;
    (cell.len() > EXACT_DIGITS || (cell.len() > 1 && cell.starts_with('0')))
        && cell.bytes().all(|byte| byte.is_ascii_digit())
}

/// A negative amount as accountants write it, in brackets.
pub(super) fn bracketed(cell: &str, mark: Mark) -> Option<f64> {
    let inside = cell.trim_start_matches(CURRENCIES).strip_prefix('(')?.strip_suffix(')')?;
    parse(inside, mark).filter(|&amount| amount >= 0.0).map(|amount| -amount)
}

/// The currency or percent sign in a cell.
pub(super) fn unit(cell: &str) -> Option<char> {
    cell.chars().find(|c| CURRENCIES.contains(c) || *c == '%')
}

/// A cell's number, and the word beside it: any after it as in `5 years`, a currency's code, or a
/// sign of any letters, since a misjudged encoding can make `Ł` of `£`.
pub(super) fn split_word(cell: &str) -> Option<(&str, &str)> {
    const CODES: [&str; 9] = ["AUD", "CAD", "CHF", "CNY", "EUR", "GBP", "INR", "JPY", "USD"];
    let is_foreign = |c: char| !c.is_ascii() && !c.is_whitespace() && c != '−';
    let is_sign = |sign: &str| {
        sign.chars().count() <= 3
            && sign.contains(is_foreign)
            && !sign.trim_matches(CURRENCIES).is_empty()
    };
    let first = cell.find(|c: char| c.is_ascii_digit() || c == '-')?;
    let end = cell.rfind(|c: char| c.is_ascii_digit())? + 1;
    match (cell[..first].trim(), cell[end..].trim()) {
        (sign, "") if is_sign(sign) => return Some((&cell[first..], sign)),
        ("", sign) if is_sign(sign) => return Some((&cell[..end], sign)),
        _ => {}
    }
    match (cell.split_once(' ')?, cell.rsplit_once(' ')?) {
        ((code, number), _) if CODES.contains(&code) => Some((number, code)),
        (_, (number, word)) if word.chars().all(char::is_alphabetic) => {
            // One year is the unit of five years.
            Some((number, word.strip_suffix('s').filter(|stem| stem.len() > 1).unwrap_or(word)))
        }
        _ => None,
    }
}

/// The ends of `2..5`, `[2,5]` or `[2;5]`, in the order typed.
pub(super) fn range(cell: &str, mark: Mark) -> Option<(f64, f64)> {
    let (low, high) = match cell.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) {
        Some(inside) => {
            [";", ", ", ","].into_iter().find_map(|between| inside.split_once(between))?
        }
        None => cell.split_once("..").filter(|(_, high)| !high.starts_with('.'))?,
    };
    Some((parse(low.trim(), mark)?, parse(high.trim(), mark)?))
}

/// A number or a range, as its two ends.
pub(super) fn ends(cell: &str, mark: Mark) -> Option<(f64, f64)> {
    parse(cell, mark).map(|number| (number, number)).or_else(|| range(cell, mark))
}

/// The decimal mark of a cell that is a number under only one of them.
pub(crate) fn decisive_mark(cell: &str) -> Option<Mark> {
    if !cell.contains(['.', ',']) {
        return None;
    }
    match (ends(cell, Mark::Point), ends(cell, Mark::Comma)) {
        (Some(_), None) => Some(Mark::Point),
        (None, Some(_)) => Some(Mark::Comma),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    proptest! {
        #![proptest_config(trisect_test_support::seeded(20_000))]

        #[test]
        fn the_short_path_equals_the_standard_parser(cell in "-?([0-9]{0,4}[.]?[0-9]{0,5}|[-0-9./:é]{0,5})") {
            let short = super::short((format!("{cell}1.2345678").as_bytes(), cell.len()), b'.');
            let fits = cell.strip_prefix('-').unwrap_or(&cell).len() <= 8;
            let standard = cell.parse::<f64>().ok().filter(|_| fits);
            prop_assert_eq!(short.map(f64::to_bits), standard.map(f64::to_bits));
        }
    }
}
