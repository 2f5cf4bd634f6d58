//! Recomputes what the papers print, and holds the differences to the listed errata.

mod kernel;
mod rules;

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Result, ensure};

pub fn reproduce(data: Option<&Path>) -> Result<()> {
    let mut comparisons = kernel::compare()?;
    comparisons.extend(rules::compare(data)?);
    comparisons.iter().for_each(Comparison::print);
    let faults: Vec<String> = comparisons.iter().flat_map(Comparison::faults).collect();
    ensure!(faults.is_empty(), "the differences are not the listed errata:\n{}", faults.join("\n"));
    Ok(())
}

/// One table or example of a paper, against our own figures.
struct Comparison {
    title: String,
    cells: usize,
    /// The name of each cell that differs, and how it does.
    differences: Vec<(String, String)>,
    errata: BTreeSet<String>,
}

impl Comparison {
    fn new(title: impl Into<String>, errata: impl IntoIterator<Item = String>) -> Self {
        Self {
            title: title.into(),
            cells: 0,
            differences: Vec::new(),
            errata: errata.into_iter().collect(),
        }
    }

    /// Compares a number that is printed to four places.
    fn number(&mut self, cell: String, printed: f64, ours: f64) {
        self.check(
            cell,
            (printed - ours).abs() <= 1e-4,
            format!("printed {printed:.4}, is {ours:.4}"),
        );
    }

    fn check(&mut self, cell: String, agrees: bool, difference: String) {
        self.cells += 1;
        self.differences.extend((!agrees).then_some((cell, difference)));
    }

    fn print(&self) {
        println!("{}: {} of {} agree", self.title, self.cells - self.differences.len(), self.cells);
        self.differences.iter().for_each(|(cell, difference)| println!("    {cell}: {difference}"));
    }

    fn faults(&self) -> Vec<String> {
        let found: BTreeSet<String> =
            self.differences.iter().map(|(cell, _)| cell.clone()).collect();
        let fault = |cell| {
            format!(
                "{}, {cell}: {}",
                self.title,
                if found.contains(cell) { "differs" } else { "agrees" }
            )
        };
        found.symmetric_difference(&self.errata).map(fault).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_papers_differ_from_us_in_their_errata_alone() {
        reproduce(None).unwrap();
    }

    #[test]
    #[ignore = "needs the public tables"]
    fn on_public_tables_the_papers_differ_in_their_errata_alone() {
        reproduce(Some(&trisect_test_support::public_data("clean"))).unwrap();
    }

    #[test]
    fn a_new_difference_and_a_stale_erratum_are_both_faults() {
        let mut comparison = Comparison::new("T", ["a".to_owned(), "b".to_owned()]);
        for (cell, ours) in [("a", 0.5), ("b", 0.1), ("c", 0.5), ("d", 0.1)] {
            comparison.number(cell.to_owned(), 0.1, ours);
        }
        assert_eq!(comparison.faults(), ["T, b: agrees", "T, c: differs"]);
    }
}
