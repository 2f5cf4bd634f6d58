//! Bounds and mined rules against brute force, and the parts around them.

use std::collections::BTreeSet;

use irv_table::{Column, Interval, Table, Unit};
use nis_rules::*;
use proptest::collection::vec;
use proptest::prelude::*;
use trisect_progress::Silent;
use trisect_test_support::{LABELS, Uncertain, seeded};

type Key = (Kind, Vec<usize>, usize);

/// Those of `rules` for which no proper part of the condition is one too.
fn minimal(rules: &BTreeSet<Key>) -> BTreeSet<Key> {
    let is_part = |a: &Key, b: &Key| {
        (a.0, a.2) == (b.0, b.2) && a.1.len() < b.1.len() && a.1.iter().all(|d| b.1.contains(d))
    };
    rules.iter().filter(|rule| !rules.iter().any(|other| is_part(other, rule))).cloned().collect()
}

fn mined(table: &Table, decision: &Column, settings: &Settings) -> (Language, Vec<DecisionRule>) {
    let language = Language::learn(table, decision, &Binning::default()).unwrap();
    let rules = mine(&language, table, decision, settings, &Silent).unwrap();
    (language, rules)
}

fn keys(rules: &[DecisionRule]) -> BTreeSet<Key> {
    rules.iter().map(|rule| (rule.kind, rule.condition.clone(), rule.class)).collect()
}

proptest! {
    #![proptest_config(seeded(60))]

    #[test]
    fn bounds_and_rules_are_those_of_all_completions(cells in Uncertain::strategy(4, 8, 200), least in 1..3_usize, tenths in 3..=10_usize) {
        let (table, decision) = (Table::new((0..3).map(|place| cells.column(place)).collect()).unwrap(), cells.column(3));
        let (language, rules) = mined(&table, &decision, &Settings::new(least as f64 / 8.0, tenths as f64 / 10.0).unwrap());
        let (completions, mut expected) = (cells.completions(), BTreeSet::new());
        for condition in Uncertain::conditions(3) {
            let mut tally = Tally::new(&decision).unwrap();
            Matcher::new(&language, &language.cells(&table).unwrap()).for_each(&condition, |row, found| tally.add(row, found));
            let leads = |class: usize, completion: &Vec<Vec<usize>>| {
                let size = |class| Uncertain::meaning(completion, &condition).iter().filter(|&&row| completion[3][row] == class).count();
                (0..3).all(|rival| rival == class || size(rival) < size(class))
            };
            prop_assert_eq!(tally.leader(), (0..3).find(|&class| completions.iter().all(|completion| leads(class, completion))));
            for (class, counts) in count(&table, &decision, &language.condition(&condition)).unwrap().into_iter().enumerate() {
                let sizes = completions.iter().map(|completion| {
                    let rows = Uncertain::meaning(completion, &condition);
                    (rows.iter().filter(|&&row| completion[3][row] == class).count(), rows.len())
                });
                let sizes: Vec<_> = sizes.collect();
                let [supports, accuracies] = [true, false].map(|of_all| {
                    Vec::from_iter(sizes.iter().map(|&(right, size)| right as f64 / if of_all { 8.0 } else { size.max(1) as f64 }))
                });
                let ends = [f64::min, f64::max].map(|end| [&supports, &accuracies].map(|all| all.iter().copied().reduce(end).unwrap()));
                prop_assert_eq!(&counts.bounds()[..], ends.as_flattened());
                let holds = |&(right, size): &(usize, usize)| right >= least && 10 * right >= tenths * size;
                expected.extend(sizes.iter().all(holds).then(|| (Kind::Certain, condition.clone(), class)));
                expected.extend(sizes.iter().any(holds).then(|| (Kind::Possible, condition.clone(), class)));
            }
        }
        prop_assert_eq!(rules.len(), keys(&rules).len());
        prop_assert_eq!(keys(&rules), minimal(&expected));
    }

    /// Several words of rows, conditions up to length five, and the counts as the definition.
    #[test]
    fn the_search_finds_what_counting_every_condition_does(cells in vec(vec(0..25_usize, 300), 6), max_length in 4..6_usize, one_class: bool) {
        let column = |place: usize| {
            let labels = cells[place].iter().map(|&cell| (cell < 24).then_some(LABELS[cell.saturating_sub(1) / 11]));
            Column::nominal(place.to_string(), labels.chain(LABELS.map(Some)))
        };
        let (table, decision) = (Table::new((0..5).map(column).collect()).unwrap(), column(5));
        let mut settings = Settings::new(0.006, 0.75).unwrap();
        (settings.max_length, settings.class) = (max_length, one_class.then_some(1));
        let (language, rules) = mined(&table, &decision, &settings);
        let mut expected = BTreeSet::new();
        for condition in Uncertain::conditions(5).into_iter().filter(|condition| condition.len() <= max_length) {
            let all = count(&table, &decision, &language.condition(&condition)).unwrap();
            prop_assert!(rules.iter().filter(|rule| rule.condition == condition).all(|rule| rule.counts == all[rule.class]));
            for (class, counts) in all.iter().enumerate().filter(|&(class, _)| !one_class || class == 1) {
                for (kind, bounds) in [Kind::Certain, Kind::Possible].into_iter().zip(counts.bounds().chunks(2)) {
                    expected.extend((bounds[0] >= 0.006 && bounds[1] >= 0.75).then(|| (kind, condition.clone(), class)));
                }
            }
        }
        prop_assert_eq!(keys(&rules), minimal(&expected));
    }

    #[test]
    fn what_is_printed_can_be_parsed(name in "[a-c&=<>\" ]{1,4}", label in "[a-c&=<>\" ]{0,4}", numbers in vec(-1e6..1e6_f64, 30)) {
        let days = irv_table::Values::Numeric { numbers: numbers.iter().map(|x| (x / 7.0).round() / 24.0).collect(), unit: Unit::Days };
        let columns = vec![Column::nominal(name, [label.as_str(); 30]), Column::numeric("x", numbers).unwrap(), Column::new("day", days).unwrap()];
        let (table, binning) = (Table::new(columns).unwrap(), Binning { equal_frequency: Some(3), ..Binning::default() });
        let language = Language::learn(&table, &table.columns()[0], &binning).unwrap();
        for bin in 0..3 {
            let condition = language.condition(&[0, 1 + bin, 4 + bin]);
            prop_assert_eq!(Condition::parse(&condition.to_string(), &table), Ok(condition));
        }
    }
}

#[test]
fn seven_of_ten_reaches_seven_tenths() {
    assert_eq!(
        [least_rows(0.7, 10), least_rows(0.07, 100), least_rows(0.29, 100), least_rows(0.701, 10)],
        [Ok(7), Ok(7), Ok(29), Ok(8)]
    );
    assert!(
        Settings::new(2.0, 0.5).is_err()
            && Settings::new(0.1, 0.0).is_err()
            && Settings::new(f64::NAN, 0.5).is_err()
    );
}

#[test]
fn numbers_are_cut_where_the_decision_changes() {
    let ages = Column::numeric("age", (0..90).map(f64::from)).unwrap();
    let decision = Column::nominal(
        "works",
        (0..90).map(|age| if (19..66).contains(&age) { "yes" } else { "no" }),
    );
    let table = Table::new(vec![
        ages,
        Column::numeric("cars", (0..90).map(|row| f64::from(row % 3))).unwrap(),
    ])
    .unwrap();
    let texts = |binning| {
        Vec::from_iter(
            Language::learn(&table, &decision, &binning)
                .unwrap()
                .descriptors()
                .iter()
                .map(Descriptor::to_string),
        )
    };
    assert_eq!(
        texts(Binning::default()),
        ["age <= 18", "age > 18 & age <= 65", "age > 65", "cars = 0", "cars = 1", "cars = 2"]
    );
    assert_eq!(
        texts(Binning { equal_frequency: Some(2), ..Binning::default() })[..2],
        ["age <= 44", "age > 44"]
    );
    assert_eq!(
        texts(Binning { cuts: vec![("cars".into(), vec![0.5])], ..Binning::default() })[3..],
        ["cars <= 0.5", "cars > 0.5"]
    );
}

#[test]
fn an_interval_possibly_lies_in_each_bin_that_it_touches() {
    let language =
        Language::new(vec![("x".into(), Domain::Cuts(vec![2.0, 5.0], Unit::Plain))]).unwrap();
    let ranges =
        [(3.0, 5.0), (2.0, 3.0), (0.0, 9.0)].map(|(low, high)| Interval::new(low, high).ok());
    let table = Table::new(vec![Column::interval("x", ranges.into_iter().chain([None]))]).unwrap();
    let cells = &language.cells(&table).unwrap()[0];
    assert_eq!([0, 1, 2, 3].map(|row| cells.certain(row)), [Some(1), None, None, None]);
    assert_eq!(
        [0, 1, 2, 3].map(|row| cells.possible(row)),
        [&[][..], &[0, 1], &[0, 1, 2], &[0, 1, 2]]
    );
    let matches = language.condition(&[2]).matches(&table).unwrap();
    assert_eq!(matches, [Match::Never, Match::Never, Match::Possibly, Match::Possibly]);
}

#[test]
fn a_bad_condition_says_what_is_wrong() {
    let table =
        Table::new(vec![Column::numeric("age", [1.0]).unwrap(), Column::nominal("job", ["cook"])])
            .unwrap();
    for (text, problem) in [
        ("age", "name = value"),
        ("", "name = value"),
        ("age => 3", "name = value"),
        ("job = \"cook", "name = value"),
        ("age = old", "must be a plain number"),
        ("job > cook", "only = compares"),
        ("age > 5 & age <= 5", "contradicts"),
        ("agee = 3", "did you mean \"age\""),
    ] {
        let message = Condition::parse(text, &table).unwrap_err().to_string();
        assert!(message.contains(problem), "{text}: {message}");
    }
}
