//! The jobs for interval data, and the reading of ratings that they share.

mod concepts;
mod rank;
mod reduce;
mod screen;

use grey_lattice::Scale;
use irv_table::{Interval, Table};
use table_io::Want;
use trisect_progress::Silent;

pub use self::concepts::{ConceptsRequest, Diagram, DiagramFormat, concepts, diagram};
pub use self::rank::{RankRequest, rank};
pub use self::reduce::{ReduceRequest, reduce};
pub use self::screen::{ScreenRequest, screen};
use crate::grey::{RatingLayout, Ratings};
use crate::input::{KnownSheet, blame, note_identifiers};
use crate::words::{count, list};
use crate::{Error, Input, Listener, Source};

/// A table of objects whose ratings are ranges or words.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct RatingsInput {
    /// The table. No column is the decision unless it is named.
    pub input: Input,
    /// For the columns of words.
    pub scale: Scale,
    /// The column that names the raters, if each has a row for each object.
    pub rater: Option<String>,
}

struct Rated {
    known: KnownSheet,
    /// As it was read.
    original: Table,
    ratings: Ratings,
}

impl RatingsInput {
    /// With the grades from very poor to very good.
    pub fn new(input: Input) -> Self {
        Self { input, scale: Scale::default(), rater: None }
    }

    fn open(self, listener: &dyn Listener) -> Result<Rated, Error> {
        let mut known = KnownSheet::undecided(self.input, listener)?;
        let original = known.table(false, listener)?;
        let layout =
            RatingLayout { scale: self.scale, rater: self.rater, roles: known.roles.clone() };
        let ratings = Ratings::new(&original, &layout).map_err(|error| known.blame(error))?;
        let objects = count(ratings.table.rows(), "object");
        listener
            .inform(format!("{objects} of {}", count(ratings.table.columns().len(), "attribute")));
        note_identifiers(&ratings.identifiers, listener);
        if !ratings.graded.is_empty() {
            listener
                .inform(format!("read as grades: {}; --nominal overrides", list(&ratings.graded)));
        }
        Ok(Rated { known, original, ratings })
    }
}

/// Reads grades from a table with a word in each row, and then its range or the two ends of that.
///
/// # Errors
///
/// [`Error::Reading`], with the line, for a row that is no grade.
pub fn read_scale(source: Source) -> Result<Scale, Error> {
    let sheet = source.open(&Silent)?;
    let ends = sheet
        .read(&Vec::from_iter((1..sheet.names().len()).map(|column| (column, Want::Numbers))))?
        .table;
    let mut grades = Vec::new();
    for row in 0..sheet.rows() {
        let cells: Option<Vec<_>> =
            ends.columns().iter().map(|column| column.cell(row)?.range()).collect();
        let range = match cells.as_deref() {
            Some(&[range]) => Some(range),
            Some(&[low, high]) => Interval::new(low.low(), high.high()).ok(),
            _ => None,
        };
        let problem =
            "a grade needs a word and a range such as 6..9, or its lower and its upper end";
        grades.push((sheet.cell(row, 0), range.ok_or_else(|| sheet.fault(row, None, problem))?));
    }
    Scale::new(grades.iter().map(|(word, range)| (&**word, *range)))
        .map_err(|error| blame(&sheet, error))
}
