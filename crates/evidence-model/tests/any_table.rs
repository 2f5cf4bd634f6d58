//! What holds for every table, however small or odd.

use evidence_model::{Cases, Column, EvidenceModel, Method, Roles, Silent, Table};
use proptest::prelude::*;
use trisect_test_support::{mixed_table, seeded};

fn labelled_table() -> impl Strategy<Value = Table> {
    let labels = |rows| prop::collection::vec(prop::sample::select(vec!["a", "b", "c"]), rows);
    (2..30_usize)
        .prop_flat_map(move |rows| (mixed_table(rows), labels(rows)))
        .prop_filter("one class", |(_, labels)| labels.iter().any(|label| *label != labels[0]))
        .prop_map(|(table, labels)| {
            let mut columns = table.columns().to_vec();
            columns.push(Column::nominal("class", labels));
            Table::new(columns).unwrap()
        })
}

proptest! {
    #![proptest_config(seeded(40))]

    #[test]
    fn probabilities_survive_saving_and_reordering(table in labelled_table(), paper: bool) {
        let known = Cases::new(&table, &Roles::default()).unwrap();
        let method = if paper { Method::Paper(None) } else { Method::default() };
        let fit = |cases: &Cases| EvidenceModel::fit(cases, &method, &Silent).unwrap();
        let model = fit(&known);
        let loaded = serde_json::from_str(&serde_json::to_string(&model).unwrap()).unwrap();
        let reversed = fit(&known.take(&Vec::from_iter((0..known.rows()).rev())).unwrap());
        let first = model.estimate(&table, &Silent).unwrap();
        for other in [loaded, reversed] {
            let other = other.estimate(&table, &Silent).unwrap();
            prop_assert_eq!(first.as_flat(), other.as_flat());
        }
        for row in 0..known.rows() {
            prop_assert!((first.probabilities(row).iter().sum::<f64>() - 1.0).abs() < 1e-12);
        }
    }
}

/// Shapley values give nothing to an attribute that the model ignores, and the same to two that
/// play the same part.
#[test]
fn pushes_follow_what_decides() {
    let mut rng = fastrand::Rng::with_seed(0);
    let bits: Vec<[bool; 3]> = (0..800).map(|_| [rng.bool(), rng.bool(), rng.bool()]).collect();
    let column = |name: &str, bit: &dyn Fn(&[bool; 3]) -> bool| {
        Column::nominal(name, bits.iter().map(|row| if bit(row) { "yes" } else { "no" }))
    };
    let table = Table::new(vec![
        column("a", &|row| row[0]),
        column("b", &|row| row[1]),
        column("idle", &|row| row[2]),
        column("both", &|row| row[0] && row[1]),
    ])
    .unwrap();
    let cases = Cases::new(&table, &Roles::default()).unwrap();
    let model = EvidenceModel::fit(&cases, &Method::default(), &Silent).unwrap();
    let row = bits.iter().position(|row| row[0] && row[1]).unwrap();
    let attribution = model.attribution(&table, row, 1).unwrap();
    let push = |name| attribution.pushes.iter().find(|push| push.attribute == name).unwrap().change;
    // From a base rate of ¼ to certainty, shared by two.
    assert!((push("a") - 0.375).abs() < 0.12 && (push("b") - 0.375).abs() < 0.12);
    assert!(push("idle").abs() < 0.02);
}
