use dtrs_model::Action;
use grey_lattice::GreyTable;

use super::{Rated, RatingsInput};
use crate::input::Carried;
use crate::listing::FieldKind::{Flag, Row, Text};
use crate::listing::{Field, Listing};
use crate::{Error, Listener};

/// What [`screen`] takes.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct ScreenRequest {
    /// The objects.
    pub ratings: RatingsInput,
    /// What is wanted, as in `price <= 10 & quality = 5..8 & service >= good`.
    pub target: String,
    /// Columns to copy to the result, besides the identifiers.
    pub keep: Vec<String>,
}

impl ScreenRequest {
    /// For a target.
    pub fn new(ratings: RatingsInput, target: String) -> Self {
        Self { ratings, target, keep: Vec::new() }
    }
}

/// Accepts the objects in the minimum lower approximation of a target, and rejects those outside
/// the minimum upper one.
///
/// # Errors
///
/// Those of [`inspect`](crate::jobs::inspect()), and [`Error::Rules`] for a target that cannot be
/// read.
pub fn screen(request: ScreenRequest, listener: &dyn Listener) -> Result<Listing<'static>, Error> {
    let Rated { known, ratings, .. } = request.ratings.open(listener)?;
    let target = ratings.target(&request.target)?;
    let carried = Carried::new(known.sheet, &ratings.identifiers, &request.keep)?;
    let all = grey_lattice::screen(&GreyTable::new(&ratings.table), &target)?;
    let approximations =
        ["min_lower", "max_lower", "min_upper", "max_upper"].map(|name| (name, Flag));
    let headings =
        [("row", Row), ("action", Text), ("reason", Text)].into_iter().chain(approximations);
    Ok(carried.onto(Listing::new(headings, move |sink| {
        let names = |parts: &[usize]| {
            Vec::from_iter(parts.iter().map(|&part| target[part].0.as_str())).join(", ")
        };
        Ok(sink.lines(all.len(), &|place, fields| {
            let screened = &all[place];
            let (action, reason) = match (screened.in_lower()[0], screened.in_upper()[0]) {
                (true, _) => (Action::Accept, "within the target".to_owned()),
                (_, true) => {
                    (Action::Defer, format!("may miss the target in {}", names(&screened.unsure)))
                }
                _ => (Action::Reject, format!("misses the target in {}", names(&screened.outside))),
            };
            fields.extend([
                Field::Row(ratings.origins[place]),
                action.name().into(),
                reason.into(),
            ]);
            fields.extend(
                screened.in_lower().into_iter().chain(screened.in_upper()).map(Field::Flag),
            );
        })?)
    })))
}
