use grey_lattice::Ranking;
use irv_table::Interval;

use super::{Rated, RatingsInput};
use crate::input::{Carried, find_columns};
use crate::listing::FieldKind::{Count, Number, Row};
use crate::listing::{Field, Listing};
use crate::words::list;
use crate::{Error, Listener};

/// What [`rank`] takes.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct RankRequest {
    /// The objects.
    pub ratings: RatingsInput,
    /// Weights or ranges of them, by column. The others have 1.
    pub weights: Vec<(String, Interval)>,
    /// The criteria in which less is better.
    pub cost: Vec<String>,
    /// Whether to score by the possibility degree, which ignores by how much the ideal is missed.
    pub possibility: bool,
    /// Columns to copy to the result, besides the identifiers.
    pub keep: Vec<String>,
}

impl RankRequest {
    /// With equal weights, where more is better.
    pub fn new(ratings: RatingsInput) -> Self {
        Self {
            ratings,
            weights: Vec::new(),
            cost: Vec::new(),
            possibility: false,
            keep: Vec::new(),
        }
    }
}

/// Orders the objects by their weighted distance from the ideal, the best first.
///
/// # Errors
///
/// Those of [`inspect`](crate::jobs::inspect()), and [`Error::Grey`] for weights that are not valid.
pub fn rank(request: RankRequest, listener: &dyn Listener) -> Result<Listing<'static>, Error> {
    let Rated { known, ratings, .. } = request.ratings.open(listener)?;
    let costs = find_columns(&known.sheet, &request.cost)?;
    let costs: Vec<String> =
        costs.into_iter().map(|column| known.sheet.names()[column].clone()).collect();
    let (table, criteria) =
        ratings.criteria(&request.weights, &costs).map_err(|error| known.blame(error))?;
    let names = table.columns().iter().map(|column| column.name());
    let benefits: Vec<&str> =
        names.clone().filter(|name| !costs.iter().any(|cost| cost == name)).collect();
    listener.inform(format!(
        "more is better in: {}; --cost names those in which less is",
        list(&benefits)
    ));

    let ranking = if request.possibility { Ranking::Possibility } else { Ranking::Distance };
    let all = grey_lattice::rank(&table, &criteria, ranking)?;
    let carried = Carried::new(known.sheet, &ratings.identifiers, &request.keep)?;
    let own = [("rank", Count), ("row", Row), ("score", Number), ("blanks", Count)];
    let own = own.into_iter().map(|(name, kind)| (name.to_owned(), kind));
    let headings = own.chain(names.map(|name| (format!("score_{name}"), Number)));
    Ok(carried.onto(Listing::new(headings, move |sink| {
        Ok(sink.lines(all.len(), &|place, fields| {
            let ranked = &all[place];
            fields.extend([
                Field::Count(ranked.rank),
                Field::Row(ratings.origins[ranked.row]),
                ranked.score.into(),
                Field::Count(ranked.blanks),
            ]);
            fields.extend(ranked.parts.iter().copied().map(Field::Number));
        })?)
    })))
}
