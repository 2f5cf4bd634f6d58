//! Conditions as SQL.

use std::collections::BTreeMap;

use irv_table::{Cell, Column, ColumnKind};
use nis_rules::{Descriptor, Match, Test};
use table_io::Sheet;

use super::{Mined, Spelled};
use crate::input::find_column;
use crate::{Cases, Error, printable};

/// A comment and a `SELECT` from a database table for each rule. `sheet` has the cases as typed.
pub(crate) fn statements(
    table: &str,
    mined: &Mined,
    cases: &Cases,
    sheet: &Sheet,
) -> Result<String, Error> {
    let spelled = Spelled::new(&mined.language);
    let mut spellings = BTreeMap::new();
    let mut clauses = BTreeMap::new();
    let mut sql = String::new();
    for rule in &mined.rules {
        for &number in &rule.condition {
            let descriptor = &mined.language.descriptors()[number];
            let place = find_column(sheet, &descriptor.attribute)?;
            let column = cases.attributes().column(&descriptor.attribute)?;
            let spell = || {
                Spellings::from_iter(
                    (0..sheet.rows()).map(|row| (sheet.cell(row, place).into_owned(), row)),
                )
            };
            let clause =
                || where_clause(descriptor, column, spellings.entry(place).or_insert_with(spell));
            clauses.entry(number).or_insert_with(clause);
        }
        let condition = spelled.condition(&rule.condition);
        let comment =
            format!("{}: {condition} => {}", rule.kind.name(), cases.classes()[rule.class]);
        let clause = Vec::from_iter(rule.condition.iter().map(|number| clauses[number].as_str()))
            .join(" AND ");
        sql += &format!(
            "-- {}\nSELECT * FROM {} WHERE {clause};\n",
            printable(&comment),
            sql_name(table)
        );
    }
    Ok(sql)
}

/// How a database spells a column's cells: each different text, and a row that has it.
type Spellings = BTreeMap<String, usize>;

/// A name in standard SQL.
fn sql_name(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
}

/// A descriptor as standard SQL that selects the rows which certainly satisfy it.
///
/// It holds whether the column is typed, with NULL for a gap, or was imported as text. Labels,
/// sets, intervals, and numbers or dates in other notations are listed as they are spelled.
fn where_clause(descriptor: &Descriptor, column: &Column, spellings: &Spellings) -> String {
    let name = sql_name(&descriptor.attribute);
    let list = |wanted: &dyn Fn(Cell) -> bool| {
        let texts = spellings.iter().filter(|&(_, &row)| column.cell(row).is_some_and(wanted));
        Vec::from_iter(texts.map(|(text, _)| literal(text)))
    };
    let is_plain = |(text, &row): (&String, &usize)| match column.cell(row) {
        Some(Cell::Number(_)) if column.kind() == ColumnKind::Date => *text == column.text(row),
        Some(Cell::Number(number)) => text.parse() == Ok(number),
        cell => cell == Some(Cell::Missing),
    };
    if matches!(descriptor.test, Test::Is(_)) || !spellings.iter().all(is_plain) {
        return match &list(&|cell| descriptor.test.of(&cell) == Match::Certainly)[..] {
            [] => "1 = 0".to_owned(),
            [only] => format!("{name} = {only}"),
            several => format!("{name} IN ({})", several.join(", ")),
        };
    }
    let compare = |(operator, value): (&str, String)| match column.kind() {
        ColumnKind::Date => format!("{name} {operator} {}", literal(&value)),
        _ => format!("CAST({name} AS DOUBLE PRECISION) {operator} {value}"),
    };
    let gaps = list(&|cell| cell == Cell::Missing);
    let is_known =
        (!gaps.is_empty()).then(|| format!("CAST({name} AS VARCHAR) NOT IN ({})", gaps.join(", ")));
    Vec::from_iter(
        is_known.into_iter().chain(descriptor.test.comparisons().into_iter().map(compare)),
    )
    .join(" AND ")
}

fn literal(text: &str) -> String {
    format!("'{}'", text.replace('\'', "''"))
}
