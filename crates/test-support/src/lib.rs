//! Generators and fixtures that the tests of several crates share.

use std::path::{Path, PathBuf};

use irv_table::{Column, Table};
use proptest::collection::vec;
use proptest::option::weighted;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

/// Settings under which a property test always tries the same cases.
pub fn seeded(cases: u32) -> ProptestConfig {
    let rng_seed = RngSeed::Fixed(1);
    ProptestConfig { cases, rng_seed, failure_persistence: None, ..ProptestConfig::default() }
}

/// Tables of numeric and nominal columns with gaps. Values are coarse, so that ties are common.
pub fn mixed_table(rows: usize) -> impl Strategy<Value = Table> {
    let numeric = vec(vec(weighted(0.8, -4..=4_i8), rows), 1..4);
    let nominal = vec(vec(weighted(0.8, prop::sample::select(vec!["a", "b", "c"])), rows), 0..3);
    (numeric, nominal).prop_map(|(numeric, nominal)| {
        let numeric = numeric.into_iter().enumerate().map(|(place, cells)| {
            let cells = cells.into_iter().map(|cell| cell.map(f64::from));
            Column::numeric(format!("x{place}"), cells).unwrap()
        });
        let nominal = nominal.into_iter().enumerate();
        let nominal = nominal.map(|(place, cells)| Column::nominal(format!("n{place}"), cells));
        Table::new(numeric.chain(nominal).collect()).unwrap()
    })
}

/// The root of the workspace.
pub fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

/// A file in `fixtures/`.
pub fn fixture(name: &str) -> PathBuf {
    root().join("fixtures").join(name)
}

/// The folder of the public tables, which are not part of the project: `$TRISECT_DATA`, or else
/// `../shared/data`.
pub fn public_folder() -> PathBuf {
    std::env::var_os("TRISECT_DATA").map_or(root().join("../shared/data"), PathBuf::from)
}

/// A file among the public tables. A test that reads one is marked `#[ignore]`, and its name
/// starts with `on_public_tables_`, by which `cargo xtask test` finds it.
pub fn public_data(name: &str) -> PathBuf {
    let path = public_folder().join(name);
    assert!(path.exists(), "there is no {}; set TRISECT_DATA", path.display());
    path
}

/// The labels of [`Uncertain`] tables.
pub const LABELS: [&str; 3] = ["0", "1", "2"];

/// A small table as the possible values of each cell, column by column, with few enough
/// completions to list them. A cell with all three values stands for a missing one.
#[derive(Debug, Clone)]
pub struct Uncertain(pub Vec<Vec<Vec<usize>>>);

impl Uncertain {
    /// Tables with at most `completions` completions.
    pub fn strategy(
        columns: usize,
        rows: usize,
        completions: usize,
    ) -> impl Strategy<Value = Self> {
        let cell = prop_oneof![5 => (0..2_usize).prop_map(|value| vec![value]), 2 => prop::sample::subsequence(vec![0, 1, 2], 1..=3)];
        vec(vec(cell, rows), columns).prop_map(move |mut columns| {
            let mut count = 1;
            for place in 0..rows * columns.len() {
                let width = columns.len();
                let cell = &mut columns[place % width][place / width];
                cell.truncate(if count * cell.len() > completions { 1 } else { 3 });
                count *= cell.len();
            }
            Self(columns)
        })
    }

    /// A column, named by its place. It has all three labels as categories.
    pub fn column(&self, place: usize) -> Column {
        let members = |cell: &Vec<usize>| {
            cell.iter().map(|&value| value as u32).filter(|_| cell.len() < 3).collect()
        };
        let (categories, members) =
            (LABELS.map(String::from).to_vec(), self.0[place].iter().map(members).collect());
        Column::new(place.to_string(), irv_table::Values::Set { categories, members }).unwrap()
    }

    /// Every completion, column by column.
    pub fn completions(&self) -> Vec<Vec<Vec<usize>>> {
        let count: usize = self.0.iter().flatten().map(Vec::len).product();
        let nth = |mut number: usize| {
            let mut pick = |cell: &Vec<usize>| {
                let value = cell[number % cell.len()];
                number /= cell.len();
                value
            };
            self.0.iter().map(|column| column.iter().map(&mut pick).collect()).collect()
        };
        (0..count).map(nth).collect()
    }

    /// Every condition on the first columns, as descriptors numbered 3 × column + value.
    pub fn conditions(columns: usize) -> Vec<Vec<usize>> {
        let digits =
            |number: usize| (0..columns).map(move |column| (column, number >> (2 * column) & 3));
        let descriptors = |number| {
            digits(number)
                .filter(|&(_, digit)| digit > 0)
                .map(|(column, digit)| 3 * column + digit - 1)
                .collect()
        };
        (1..1 << (2 * columns)).map(descriptors).collect()
    }

    /// The rows of a completion that satisfy a condition.
    pub fn meaning(completion: &[Vec<usize>], condition: &[usize]) -> Vec<usize> {
        let satisfies = |&row: &usize| {
            condition.iter().all(|descriptor| completion[descriptor / 3][row] == descriptor % 3)
        };
        (0..completion[0].len()).filter(satisfies).collect()
    }
}
