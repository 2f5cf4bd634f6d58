//! One value in each format. A user's text stays text in all of them.

use std::fmt::Write;

use trisect::listing::Field;
use trisect::{printable, steers_terminal};

fn yes_or_no(holds: bool) -> &'static str {
    if holds { "yes" } else { "no" }
}

pub(super) fn write_csv(field: &Field, out: &mut String) {
    let text = match field {
        Field::Text(text) => text,
        Field::Flag(holds) => return out.push_str(yes_or_no(*holds)),
        _ => return write_number(field, out, ""),
    };
    let is_plain = |byte: u8| matches!(byte, b' '..=b'~') && byte != b'"' && byte != b',';
    let formula = is_formula(text);
    if !formula && text.bytes().all(is_plain) {
        return out.push_str(text);
    }
    let quote = if text.contains([',', '"', '\n']) { "\"" } else { "" };
    out.extend([quote, if formula { "'" } else { "" }]);
    for character in text.chars() {
        match character {
            '"' => out.push_str("\"\""),
            '\n' | '\t' => out.push(character),
            _ if steers_terminal(character) => out.extend(character.escape_default()),
            _ => out.push(character),
        }
    }
    out.push_str(quote);
}

pub(super) fn write_json(field: &Field, out: &mut String) {
    let text = match field {
        Field::Text(text) => text,
        Field::Flag(holds) => yes_or_no(*holds),
        _ => return write_number(field, out, "null"),
    };
    // JSON itself lets the controls above ASCII through.
    for character in serde_json::Value::from(text).to_string().chars() {
        match character {
            control if steers_terminal(control) => _ = write!(out, "\\u{:04x}", u32::from(control)),
            plain => out.push(plain),
        }
    }
}

fn write_number(field: &Field, out: &mut String, nothing: &str) {
    match *field {
        Field::Row(row) => write_number(&Field::Count(row + 1), out, nothing),
        Field::Count(count) => out.push_str(itoa::Buffer::new().format(count)),
        Field::Number(number) if number.is_finite() => {
            out.push_str(zmij::Buffer::new().format_finite(number))
        }
        _ => out.push_str(nothing),
    }
}

/// For reading: rounded, and on one line.
pub(super) fn readable(field: &Field) -> String {
    match field {
        Field::Text(text) => printable(text).into_owned(),
        Field::Flag(holds) => yes_or_no(*holds).to_owned(),
        Field::Row(row) => (row + 1).to_string(),
        Field::Count(count) => count.to_string(),
        Field::Number(number) if number.is_finite() => format!("{number:.4}"),
        Field::Number(_) => String::new(),
    }
}

/// Whether a spreadsheet would run the text. Numbers and a lone sign are harmless.
fn is_formula(text: &str) -> bool {
    let is_number = || {
        let digits = text[1..].replace(',', ".");
        digits.is_empty()
            || (digits.starts_with(|c: char| c.is_ascii_digit() || c == '.')
                && digits.parse::<f64>().is_ok())
    };
    text.starts_with(['=', '@', '\t', '\r']) || (text.starts_with(['+', '-']) && !is_number())
}
