use std::ops::ControlFlow;

use irv_table::{Column, Table};
use nis_rules::{
    Cells, Counts, Criterion, Found, Judgement, Language, Match, Matcher, least_rows, search,
};
use trisect_progress::Observer;

use crate::{Empty, Meaning, Measure, Subsethood};

/// Why regions could not be found.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[allow(missing_docs)] // Each message documents its variant.
#[non_exhaustive]
pub enum Error {
    #[error("α and γ must be from 0 to 1, not {0}")]
    Threshold(f64),
    #[error(transparent)]
    Search(#[from] nis_rules::Error),
}

/// What a description says of the rows that satisfy it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Region {
    /// They are in the class.
    Positive,
    /// They are not.
    Negative,
    /// Neither.
    Boundary,
}

/// In which completions a description is in its region.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Bound {
    /// In all.
    Lower,
    /// In some.
    Upper,
    /// The score is over all of them together, so there is one region and no pair of bounds.
    Graded,
}

impl Region {
    /// `positive`, `negative` or `boundary`.
    pub fn name(self) -> &'static str {
        ["positive", "negative", "boundary"][self as usize]
    }
}

impl Bound {
    /// `lower`, `upper` or `graded`.
    pub fn name(self) -> &'static str {
        ["lower", "upper", "graded"][self as usize]
    }
}

/// What is held against the thresholds.
#[derive(Clone, Copy)]
pub enum Scoring<'a> {
    /// A measure's least and greatest value, for the lower and the upper region. With
    /// [`Measure::M1`] these are the probabilistic regions, and at 1 the qualitative ones.
    Extremes(&'a dyn Subsethood),
    /// The share of the possible meanings that lie within the class.
    ShareOfSets,
    /// The share of the completions in which the meaning does.
    ShareOfCompletions,
    /// A measure's mean over the possible meanings.
    Mean(&'a dyn Subsethood),
}

/// Which descriptions to find.
#[derive(Clone)]
pub struct Settings<'a> {
    /// α and γ.
    thresholds: [f64; 2],
    /// What is held against them.
    pub scoring: Scoring<'a>,
    /// How an empty meaning counts.
    pub empty: Empty,
    /// The share of the table that must match and be on the description's side: certainly for a
    /// lower region, and otherwise possibly. For the boundary, either side counts.
    pub support: f64,
    /// The most descriptors in a description.
    pub max_length: usize,
    /// Leave out a description if a part of it is in the same region and bound.
    pub minimal: bool,
    /// Find the boundary too.
    pub boundary: bool,
}

impl Settings<'_> {
    /// The minimal descriptions of the probabilistic regions, with α for the positive and γ for
    /// the negative.
    ///
    /// # Errors
    ///
    /// [`Error::Threshold`] unless both are from 0 to 1.
    pub fn new(alpha: f64, gamma: f64) -> Result<Self, Error> {
        match [alpha, gamma].into_iter().find(|threshold| !(0.0..=1.0).contains(threshold)) {
            Some(threshold) => Err(Error::Threshold(threshold)),
            None => Ok(Self {
                thresholds: [alpha, gamma],
                scoring: Scoring::Extremes(&Measure::M1),
                empty: Empty::default(),
                support: 0.0,
                max_length: usize::MAX,
                minimal: true,
                boundary: false,
            }),
        }
    }
}

/// A member of a region.
#[derive(Debug, Clone, PartialEq)]
pub struct Description {
    /// The region.
    pub region: Region,
    /// Its bound.
    pub bound: Bound,
    /// Descriptors of a [`Language`], ascending.
    pub condition: Vec<usize>,
    /// Against the complement of the class in the negative region, and otherwise the class.
    pub meaning: Meaning,
    /// On that same side.
    pub score: f64,
    /// Whether it also reaches the opposite region's threshold, at the same bound.
    pub in_both: bool,
}

/// The descriptions of each region and bound, the shorter and the better supported first.
/// `members` says of each row whether it is in the class.
///
/// # Errors
///
/// [`Error::Search`] if the table does not fit the language, or the search explodes or is
/// cancelled.
pub fn describe(
    language: &Language,
    table: &Table,
    members: &[bool],
    settings: &Settings,
    observer: &dyn Observer,
) -> Result<Vec<Description>, Error> {
    let (categories, codes) = (
        vec!["in".into(), "out".into()],
        members.iter().map(|&member| u32::from(!member)).collect(),
    );
    let decision = Column::new("class", irv_table::Values::Nominal { categories, codes })
        .map_err(nis_rules::Error::from)?;
    let inside = members.iter().filter(|&&member| member).count();
    let regions = [Region::Positive, Region::Negative]
        .into_iter()
        .chain(settings.boundary.then_some(Region::Boundary));
    let bounds = if matches!(settings.scoring, Scoring::Extremes(_)) {
        &[Bound::Lower, Bound::Upper][..]
    } else {
        &[Bound::Graded]
    };
    let by_completions = matches!(settings.scoring, Scoring::ShareOfCompletions);
    let cells = if by_completions { language.cells(table)? } else { Vec::new() };
    let judge = Judge {
        questions: regions
            .flat_map(|region| bounds.iter().map(move |&bound| (region, bound)))
            .collect(),
        least_rows: least_rows(settings.support, members.len())? as u32,
        table: [inside as u32, (members.len() - inside) as u32],
        matcher: Matcher::new(language, &cells),
        settings,
        language,
        cells: &cells,
        members,
    };
    let mut found = Vec::new();
    search(language, table, &decision, &judge, settings.max_length, observer, |more| {
        found.extend(more.into_iter().map(|found| judge.describe(found)));
        ControlFlow::Continue(())
    })?;
    let rank = |d: &Description| {
        (d.region, d.bound, d.condition.len(), !d.meaning.certain[0], !d.meaning.uncertain[0])
    };
    found
        .sort_unstable_by(|a, b| rank(a).cmp(&rank(b)).then_with(|| a.condition.cmp(&b.condition)));
    Ok(found)
}

/// The unstructured region that some descriptions add up to: each row's best match with any.
///
/// # Errors
///
/// [`Error::Search`] if the table does not fit the language.
pub fn rows_of<'a>(
    descriptions: impl IntoIterator<Item = &'a Description>,
    language: &Language,
    table: &Table,
) -> Result<Vec<Match>, Error> {
    let cells = language.cells(table)?;
    let (matcher, mut best) = (Matcher::new(language, &cells), vec![Match::Never; table.rows()]);
    for description in descriptions {
        matcher.for_each(&description.condition, |row, found| best[row] = best[row].max(found));
    }
    Ok(best)
}

struct Judge<'a> {
    questions: Vec<(Region, Bound)>,
    least_rows: u32,
    table: [u32; 2],
    settings: &'a Settings<'a>,
    /// These are only for the share of completions, which counts do not decide.
    language: &'a Language,
    cells: &'a [Cells],
    matcher: Matcher<'a>,
    members: &'a [bool],
}

impl Judge<'_> {
    #[inline]
    fn meaning(&self, counts: &Counts, region: Region) -> Meaning {
        let certain = [counts.surely_right, counts.surely_wrong];
        let uncertain = [counts.maybe_right - certain[0], counts.maybe_wrong - certain[1]];
        let meaning = Meaning { certain, uncertain, table: self.table };
        if region == Region::Negative { meaning.complement() } else { meaning }
    }

    /// A description's score on one side, and whether it reaches that side's threshold.
    #[inline]
    fn score(
        &self,
        counts: &Counts,
        condition: &[usize],
        region: Region,
        bound: Bound,
    ) -> (f64, bool) {
        let (meaning, empty, negative) =
            (self.meaning(counts, region), self.settings.empty, region == Region::Negative);
        let score = match (self.settings.scoring, bound, empty) {
            (Scoring::Extremes(_), Bound::Lower, Empty::Strict) if meaning.may_be_empty() => {
                return (0.0, false);
            }
            (Scoring::Extremes(_), Bound::Upper, Empty::Vacuous) if meaning.may_be_empty() => 1.0,
            (Scoring::Extremes(measure), ..) => {
                meaning.extremes(measure)[usize::from(bound == Bound::Upper)]
            }
            (Scoring::ShareOfSets, ..) => meaning.share_of_sets(empty),
            (Scoring::ShareOfCompletions, ..) if meaning.certain[1] > 0 => 0.0,
            (Scoring::ShareOfCompletions, ..) => {
                meaning.share_of_completions(self.misses(condition, negative), empty)
            }
            (Scoring::Mean(measure), ..) => meaning.mean(measure, empty),
        };
        // Means and products of chances are rounded several times, and a tie must survive that.
        let slack =
            if matches!(self.settings.scoring, Scoring::Mean(_) | Scoring::ShareOfCompletions) {
                1e-13
            } else {
                0.0
            };
        (score, score * (1.0 + slack) >= self.settings.thresholds[usize::from(negative)])
    }

    /// The chances that no uncertain row matches, on the description's side and on the other.
    fn misses(&self, condition: &[usize], negative: bool) -> [f64; 2] {
        let cells: Vec<&Cells> = condition
            .iter()
            .map(|&descriptor| &self.cells[self.language.attribute_of(descriptor)])
            .collect();
        let mut misses = [1.0; 2];
        self.matcher.for_each(condition, |row, found| {
            if found == Match::Possibly {
                // An uncertain cell has at least one other value, even if no other row shows it.
                let values = |cells: &&Cells| {
                    if cells.certain(row).is_some() {
                        1.0
                    } else {
                        cells.possible(row).len().max(2) as f64
                    }
                };
                misses[usize::from(self.members[row] == negative)] *=
                    1.0 - cells.iter().map(values).product::<f64>().recip();
            }
        });
        misses
    }

    fn describe(&self, Found { condition, question, counts }: Found) -> Description {
        let (region, bound) = self.questions[question];
        let opposite = if region == Region::Positive { Region::Negative } else { Region::Positive };
        Description {
            meaning: self.meaning(&counts, region),
            score: self.score(&counts, &condition, region, bound).0,
            in_both: self.score(&counts, &condition, opposite, bound).1,
            region,
            bound,
            condition,
        }
    }
}

impl Criterion for Judge<'_> {
    fn questions(&self) -> Vec<usize> {
        vec![0; self.questions.len()]
    }

    fn least_rows(&self) -> usize {
        self.least_rows as usize
    }

    #[inline]
    fn judge(&self, question: usize, counts: &Counts, condition: &[usize]) -> Judgement {
        let (region, bound) = self.questions[question];
        let meaning @ Meaning { certain, uncertain, .. } = self.meaning(counts, region);
        let supporting =
            |side: usize| certain[side] + if bound == Bound::Lower { 0 } else { uncertain[side] };
        let passes = |region| self.score(counts, condition, region, bound).1;
        let viable = match region {
            Region::Boundary => supporting(0) + supporting(1) >= self.least_rows,
            _ if bound == Bound::Lower
                && self.settings.empty == Empty::Strict
                && meaning.may_be_empty() =>
            {
                false
            }
            _ => supporting(0) >= self.least_rows,
        };
        let found = viable
            && if region == Region::Boundary {
                !passes(Region::Positive) && !passes(Region::Negative)
            } else {
                passes(region)
            };
        Judgement { found, open: viable && !(found && self.settings.minimal) }
    }

    fn skips_redundant(&self) -> bool {
        self.settings.minimal && !matches!(self.settings.scoring, Scoring::ShareOfCompletions)
    }
}
