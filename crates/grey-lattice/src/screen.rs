use crate::{Error, GreyTable, Value};

/// How one row stands against a target, by the places of the target's parts.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Screened {
    /// Where its cell lies within the target.
    pub within: Vec<usize>,
    /// Where it overlaps the target without lying within it.
    pub unsure: Vec<usize>,
    /// Where it misses the target.
    pub outside: Vec<usize>,
}

impl Screened {
    /// Whether the row is in the minimum lower approximation, which accepts it, and in the maximum.
    pub fn in_lower(&self) -> [bool; 2] {
        [self.unsure.is_empty() && self.outside.is_empty(), !self.within.is_empty()]
    }

    /// Whether it is in the minimum upper approximation, outside which it is rejected, and in the
    /// maximum.
    pub fn in_upper(&self) -> [bool; 2] {
        [self.outside.is_empty(), !(self.within.is_empty() && self.unsure.is_empty())]
    }
}

/// Holds each row against a target, which has a value for some of the attributes.
///
/// # Errors
///
/// [`Error::Table`] for an absent column, and [`Error::Kind`] for one of another kind.
pub fn screen(table: &GreyTable, target: &[(String, Value)]) -> Result<Vec<Screened>, Error> {
    let places: Vec<usize> =
        target.iter().map(|(name, _)| table.table().position(name)).collect::<Result<_, _>>()?;
    let of_row = |row| {
        let mut screened = Screened { within: Vec::new(), unsure: Vec::new(), outside: Vec::new() };
        for (part, (&place, (_, wanted))) in places.iter().zip(target).enumerate() {
            match table.value(row, place) {
                cell if cell.is_within(wanted) => screened.within.push(part),
                cell if cell.touches(wanted) || *cell == Value::Range(crate::Grey::LINE) => {
                    screened.unsure.push(part)
                }
                _ => screened.outside.push(part),
            }
        }
        screened
    };
    Ok((0..table.rows()).map(of_row).collect())
}
