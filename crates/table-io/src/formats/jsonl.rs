//! JSON Lines: an object on each line. Columns come in the order in which their keys first do.

use std::fmt;

use foldhash::HashMap;
use serde::de::{Deserialize, Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

use crate::grid::{Grid, Span, expect_size, too_wide};
use crate::{Error, limits};

/// An object's members, in the order written.
struct Members<'a>(Vec<(String, &'a RawValue)>);

impl<'de> Visitor<'de> for Members<'de> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(member) = map.next_entry()? {
            self.0.push(member);
        }
        Ok(self)
    }
}

impl<'de> Deserialize<'de> for Members<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self(Vec::new()))
    }
}

pub(crate) fn is_jsonl(text: &str) -> bool {
    text.trim_start().strip_prefix('{').is_some_and(|rest| rest.trim_start().starts_with('"'))
}

/// The rows, and the names of the columns. JSON has no dates, so strings are read like the
/// cells of a text file.
pub(crate) fn read(text: &str) -> Result<(Grid, Vec<String>), Error> {
    let mut grid = Grid::default();
    let mut names = Vec::new();
    let mut place_of: HashMap<String, usize> = HashMap::default();
    for (number, line) in (1..).zip(text.lines()).filter(|(_, line)| !line.trim().is_empty()) {
        let broken = |cause| {
            Error::new(format!("this is no JSON object ({cause}); write one on each line"))
                .on_line(number)
        };
        let mut cells = vec![Span::default(); names.len()];
        for (name, value) in serde_json::from_str::<Members>(line).map_err(broken)?.0 {
            let at_cell = |error: Error| error.on_line(number).in_column(&name);
            let cell = match value.get() {
                "null" => Ok(Span::default()),
                text if text.starts_with('"') => {
                    grid.store(serde_json::from_str::<String>(text).map_err(broken)?.trim())
                }
                text if text.starts_with(['[', '{']) => Err(Error::new(
                    "it holds a list or a record; flatten it into columns, or drop it",
                )),
                text => grid.store(text),
            };
            let cell = cell.map_err(at_cell)?;
            let place = *place_of.entry(name).or_insert_with_key(|name| {
                names.push(name.clone());
                names.len() - 1
            });
            cells.resize(names.len(), Span::default());
            cells[place] = cell;
        }
        if names.len() > limits::COLUMNS {
            return Err(too_wide().on_line(number));
        }
        expect_size(grid.records.len() + 1, names.len())?;
        grid.push(number, &cells);
    }
    Ok((grid, names))
}
