//! Columns that name rows rather than describe them.

use irv_table::{Column, ColumnKind, Values};

/// Whether a column looks like an identifier. `leading` says that it is the table's first.
pub(super) fn is_identifier(column: &Column, leading: bool) -> bool {
    let named = has_identifier_name(column.name());
    let counts = || (column.distinct(), column.rows() - column.missing());
    match column.values() {
        Values::Nominal { categories, .. } if categories.len() > 1 => {
            let (distinct, known) = counts();
            (distinct > 20 && 2 * distinct >= known)
                || (distinct == known && (known >= 10 || named))
        }
        Values::Numeric { numbers, .. }
            if column.kind() == ColumnKind::Numeric && (named || leading) =>
        {
            if !numbers.iter().all(|number| number.fract() == 0.0 || number.is_nan()) {
                return false;
            }
            let (distinct, known) = counts();
            let [low, high] =
                [f64::min, f64::max].map(|end| numbers.iter().copied().fold(f64::NAN, end));
            // So many whole numbers without a repeat, packed so closely, are no measurement.
            let is_serial = distinct == column.rows()
                && high - low < 2.0 * known as f64
                && (known >= 100 || (known >= 10 && low <= 1.0));
            is_serial || (named && distinct > 1 && 4 * distinct >= 3 * known)
        }
        _ => false,
    }
}

fn has_identifier_name(name: &str) -> bool {
    let camel_case = name.strip_suffix("Id").or(name.strip_suffix("ID"));
    let name = name.to_lowercase();
    let words: Vec<&str> =
        name.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    camel_case.is_some_and(|start| start.ends_with(char::is_lowercase))
        || matches!(
            words[..],
            ["id" | "unnamed", ..]
                | [.., "id" | "identifier" | "uuid" | "key" | "no" | "nr" | "number"]
                | ["index" | "idx" | "row" | "rownames" | "name" | "serial"]
        )
}
