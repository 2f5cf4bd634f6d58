//! The two forms of the result. A *level* is one δ with one decider.

use dtrs_model::Action;
use fuzzy_relation::Bandwidth;

use crate::listing::FieldKind::{Class, Count, Number, Row, Text};
use crate::listing::{Field, Listing};
use crate::regions::Degrees;
use crate::{Decider, Rule};

/// The rows of a region are listed in a table of up to so many, and otherwise counted.
const MOST_LISTED: usize = 30;

fn level_fields<'a>(degrees: &Degrees, rule: &Rule) -> [Field<'a>; 3] {
    let thresholds = rule.thresholds();
    [
        degrees.bandwidth.map(Bandwidth::get).into(),
        thresholds.alpha().into(),
        thresholds.beta().into(),
    ]
}

/// A line per level, row and class.
pub(super) fn rows(all: Vec<Degrees>, deciders: Vec<Decider>) -> Listing<'static> {
    let has_levels = all.len() * deciders.len() > 1;
    let has_bounds = all.iter().any(|degrees| degrees.inclusion.is_interval());
    let has_ranges = |decider: &Decider| {
        (0..decider.names().len()).any(|class| decider.rule(class).has_ranges())
    };
    let has_reasons = has_bounds || deciders.iter().any(has_ranges);
    let mut headings = Vec::new();
    if has_levels {
        headings.extend([("delta", Number), ("alpha", Number), ("beta", Number)]);
    }
    headings.extend([("row", Row), ("class", Class), ("inclusion", Number), ("action", Text)]);
    if has_bounds {
        headings.extend([("low", Number), ("high", Number)]);
    }
    if has_reasons {
        headings.push(("reason", Text));
    }
    Listing::new(headings, move |sink| {
        for degrees in &all {
            for decider in &deciders {
                let classes = decider.classes();
                sink.lines(degrees.inclusion.rows() * classes.len(), &|place, fields| {
                    let row = place / classes.len();
                    let class = classes[place % classes.len()];
                    let verdict = degrees.decide(row, class, decider.rule(class));
                    if has_levels {
                        fields.extend(level_fields(degrees, decider.rule(class)));
                    }
                    fields.extend([
                        Field::Row(row),
                        decider.names()[class].as_str().into(),
                        degrees.inclusion.degree(row, class).into(),
                        verdict.action.name().into(),
                    ]);
                    if has_bounds {
                        fields.extend(
                            degrees
                                .inclusion
                                .bounds(row, class)
                                .unwrap_or([f64::NAN; 2])
                                .map(Field::Number),
                        );
                    }
                    fields.extend(has_reasons.then(|| Field::Text(verdict.reason.text())));
                })?;
            }
        }
        Ok(())
    })
}

/// The paper's tables: the rows of each region, at each level and for each class.
pub(super) fn levels_of_risk(all: &[Degrees], deciders: &[Decider]) -> Listing<'static> {
    let rows = all[0].inclusion.rows();
    let mut lines = Vec::new();
    for degrees in all {
        for decider in deciders {
            for &class in decider.classes() {
                let rule = decider.rule(class);
                let region = |action: Action| {
                    let members =
                        (0..rows).filter(|&row| degrees.decide(row, class, rule).action == action);
                    if rows > MOST_LISTED {
                        return Field::Count(members.count());
                    }
                    format!(
                        "{{{}}}",
                        Vec::from_iter(members.map(|row| (row + 1).to_string())).join(" ")
                    )
                    .into()
                };
                let mut fields = level_fields(degrees, rule).to_vec();
                fields.push(decider.names()[class].clone().into());
                fields.extend(Action::ALL.map(region));
                lines.push(fields);
            }
        }
    }
    let regions =
        Action::ALL.map(|action| (action.name(), if rows > MOST_LISTED { Count } else { Text }));
    let level = [("delta", Number), ("alpha", Number), ("beta", Number), ("class", Class)];
    Listing::of(level.into_iter().chain(regions), lines)
}

/// `row,class,action` for degrees that were summed elsewhere, as over the partitions of a table.
/// They come row by row, with one for each of the decider's names, and NaN is no evidence.
pub fn decide_degrees(degrees: Vec<f64>, decider: Decider) -> Listing<'static> {
    Listing::new([("row", Row), ("class", Class), ("action", Text)], move |sink| {
        let names = decider.names();
        let classes = decider.classes();
        Ok(sink.lines(degrees.len() / names.len() * classes.len(), &|place, fields| {
            let row = place / classes.len();
            let class = classes[place % classes.len()];
            let action = decider.rule(class).decide([degrees[row * names.len() + class]; 2]).action;
            fields.extend([Field::Row(row), names[class].as_str().into(), action.name().into()]);
        })?)
    })
}
