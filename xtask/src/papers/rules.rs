//! The NIS-Apriori paper: its numbers of rules, with at most three descriptors.

use std::path::Path;

use anyhow::Result;
use nis_rules::{Binning, Kind, Settings};
use table_io::{Options, Sheet, Want};
use trisect::rules::Mined;
use trisect::{Cases, Roles};
use trisect_progress::Silent;

use super::Comparison;
use crate::root;

struct Experiment {
    table: &'static str,
    support: f64,
    accuracy: f64,
    kind: Kind,
    /// The rules of each length, by the definitions.
    known: [usize; 3],
    printed: Printed,
}

enum Printed {
    Total(usize),
    ByLength([usize; 3]),
    /// A rule that the paper shows.
    DecisionRule(&'static str),
}

const EXPERIMENTS: [Experiment; 6] = {
    use {Kind::*, Printed::*};
    const fn of(
        table: &'static str,
        [support, accuracy]: [f64; 2],
        kind: Kind,
        known: [usize; 3],
        printed: Printed,
    ) -> Experiment {
        Experiment { table, support, accuracy, kind, known, printed }
    }
    [
        of("lenses", [0.2, 0.6], Certain, [5, 1, 0], Total(6)),
        of("website_phishing", [0.1, 0.7], Certain, [6, 13, 1], Total(21)),
        of("voting", [0.3, 0.7], Certain, [17, 2, 0], ByLength([18, 2, 0])),
        of("voting", [0.3, 0.7], Possible, [20, 7, 0], ByLength([21, 8, 0])),
        of("credit_approval", [0.1, 0.7], Certain, [7, 0, 2], DecisionRule("A5 = p => -")),
        of(
            "credit_approval",
            [0.1, 0.7],
            Possible,
            [7, 2, 2],
            DecisionRule("A5 = g & A7 = h => +"),
        ),
    ]
};

/// The printed counts that are one too high, for a reason that we do not know.
const ERRATA: [(&str, Kind, &str); 4] = [
    ("website_phishing", Kind::Certain, "all lengths"),
    ("voting", Kind::Certain, "length 1"),
    ("voting", Kind::Possible, "length 1"),
    ("voting", Kind::Possible, "length 2"),
];

/// `data` is a folder with the tables other than lenses, or with them under `clean`.
pub fn compare(data: Option<&Path>) -> Result<Vec<Comparison>> {
    let mut all = Vec::new();
    for experiment in &EXPERIMENTS {
        let folder = match data {
            _ if experiment.table == "lenses" => root().join("fixtures"),
            Some(data) if data.join("clean").is_dir() => data.join("clean"),
            Some(data) => data.to_owned(),
            None => {
                println!("{}: skipped, as no data folder is given", experiment.table);
                continue;
            }
        };
        all.push(experiment.run(&folder.join(experiment.table).with_extension("csv"))?);
    }
    Ok(all)
}

impl Experiment {
    fn run(&self, path: &Path) -> Result<Comparison> {
        // The paper takes every column as nominal.
        let sheet = Sheet::open(path, Options::default())?;
        let table = sheet
            .read(&Vec::from_iter(
                (0..sheet.names().len()).map(|column| (column, Want::Labels(&[]))),
            ))?
            .table;
        let mut roles = Roles::default();
        roles.trusted = sheet.names().to_vec();
        let cases = Cases::new(&table, &roles)?;
        let mut settings = Settings::new(self.support, self.accuracy)?;
        settings.max_length = 3;
        let Mined { language, mut rules } =
            Mined::new(&cases, &Binning::default(), &settings, &Silent)?;
        rules.retain(|rule| rule.kind == self.kind);
        let ours = [1, 2, 3]
            .map(|length| rules.iter().filter(|rule| rule.condition.len() == length).count());

        let errata =
            ERRATA.iter().filter(|&&(table, kind, _)| (table, kind) == (self.table, self.kind));
        let title = format!("{} rules of {}, {ours:?} by length", self.kind.name(), self.table);
        let mut comparison = Comparison::new(title, errata.map(|&(.., cell)| cell.to_owned()));
        comparison.check(
            "by the definitions".to_owned(),
            ours == self.known,
            format!("should be {:?}", self.known),
        );
        let mut count = |cell, printed: usize, ours: usize| {
            comparison.check(cell, printed == ours, format!("printed {printed}, is {ours}"))
        };
        match self.printed {
            Printed::Total(total) => count("all lengths".to_owned(), total, rules.len()),
            Printed::ByLength(printed) => (0..3).for_each(|place| {
                count(format!("length {}", place + 1), printed[place], ours[place])
            }),
            Printed::DecisionRule(shown) => {
                let text = |rule: &nis_rules::DecisionRule| {
                    format!(
                        "{} => {}",
                        language.condition(&rule.condition),
                        cases.classes()[rule.class]
                    )
                };
                count(shown.to_owned(), 1, rules.iter().filter(|rule| text(rule) == shown).count());
            }
        }
        Ok(comparison)
    }
}
