//! What is printed about new rows holds on fresh ones, on awkward tables too.

use fastrand::Rng;
use trisect::evaluate::{Estimate, Strategy, Trial};
use trisect::model::{Method, Model};
use trisect::{Action, Budget, Cases, Column, Decider, Roles, Rule, Silent, Structure, Table};

/// Rows of numbers, each with whether it is in the class.
type Rows = Vec<(Vec<f64>, bool)>;

type ByClass = fn(bool) -> bool;

fn normal(rng: &mut Rng) -> f64 {
    (0..12).map(|_| rng.f64()).sum::<f64>() - 6.0
}

/// The log-odds are `signal` times a sum of two attributes, plus `offset`.
fn subjects(count: usize, width: usize, [signal, offset]: [f64; 2], rng: &mut Rng) -> Rows {
    let subject = |_| {
        let cells: Vec<f64> = (0..width).map(|_| normal(rng)).collect();
        let odds = (signal * (cells[0] + cells[1]) + offset).exp();
        (cells, rng.f64() < odds / (1.0 + odds))
    };
    (0..count).map(subject).collect()
}

/// One to five rows for each subject that `is_repeated` by its class, each moved by `jitter`.
fn repeated(subjects: &Rows, jitter: f64, is_repeated: ByClass, rng: &mut Rng) -> Rows {
    let mut rows = Vec::new();
    for (cells, is_member) in subjects {
        for _ in 0..if is_repeated(*is_member) { rng.usize(1..=5) } else { 1 } {
            rows.push((cells.iter().map(|x| x + jitter * normal(rng)).collect(), *is_member));
        }
    }
    rng.shuffle(&mut rows);
    rows
}

fn table(rows: &Rows, [no, yes]: [&str; 2], others: Vec<Column>) -> Table {
    let column = |place| Column::numeric(format!("x{place}"), rows.iter().map(|row| row.0[place]));
    let mut columns: Vec<Column> =
        (0..rows[0].0.len()).map(|place| column(place).unwrap()).collect();
    columns.extend(others);
    columns.push(Column::nominal("class", rows.iter().map(|row| if row.1 { yes } else { no })));
    Table::new(columns).unwrap()
}

fn cases_with(rows: &Rows, others: Vec<Column>) -> Cases {
    Cases::new(&table(rows, ["no", "yes"], others), &Roles::default()).unwrap()
}

fn cases(rows: &Rows) -> Cases {
    cases_with(rows, Vec::new())
}

fn fit(cases: &Cases) -> Model {
    Model::fit(cases, &Method::default(), &Silent).unwrap()
}

fn decider(rule: Rule) -> Decider {
    Decider::new(vec!["no".into(), "yes".into()], vec![1], vec![rule; 2]).unwrap()
}

fn cost(trial: &Trial) -> Estimate {
    trial.outcome(Strategy::ThreeWay, &decider(Rule::default())).cost.unwrap()
}

fn on_fresh(model: &Model, fresh: &Rows) -> Trial {
    let labels: Vec<u32> = fresh.iter().map(|row| row.1.into()).collect();
    let predictions = model.predict(&table(fresh, ["no", "yes"], Vec::new()), &Silent).unwrap();
    Trial::of_labels(predictions, &labels).unwrap()
}

#[test]
fn repeats_neither_flatter_the_estimate_nor_harm_the_model() {
    let kinds: [(f64, ByClass); 5] =
        [(0.0, |_| true), (0.03, |_| true), (0.2, |_| true), (0.0, |yes| yes), (0.05, |yes| yes)];
    for (kind, (jitter, is_repeated)) in kinds.into_iter().enumerate() {
        let [mut printed, mut crossed, mut real, mut unrepeated] = [0.0; 4];
        for seed in 0..3 {
            let rng = &mut Rng::with_seed(seed);
            let known = subjects(400, 8, [1.2, -1.0], rng);
            let fresh = subjects(1500, 8, [1.2, -1.0], rng);
            let repeats = cases(&repeated(&known, jitter, is_repeated, rng));
            let model = fit(&repeats);
            printed += cost(&Trial::of_model(&model)).mean;
            crossed +=
                cost(&Trial::cross_validate(&repeats, &Method::default(), 2, &Silent).unwrap())
                    .mean;
            real += cost(&on_fresh(&model, &fresh)).mean;
            unrepeated += cost(&on_fresh(&fit(&cases(&known)), &fresh)).mean;
        }
        assert!(printed.min(crossed) >= 0.8 * real, "kind {kind}: {printed}, {crossed}, {real}");
        assert!(real <= 1.1 * unrepeated, "kind {kind}: {real} against {unrepeated}");
    }
}

#[test]
fn a_budget_holds_for_new_subjects() {
    let budget = Budget::new(0.15, 0.9).unwrap();
    let mut errors = Vec::new();
    for seed in 0..10 {
        let rng = &mut Rng::with_seed(seed);
        let known = repeated(&subjects(500, 6, [2.0, 0.0], rng), 0.1, |_| true, rng);
        let model = fit(&cases(&known));
        let rule = budget.rule(&Trial::of_model(&model), 1).0;
        let fresh = on_fresh(&model, &subjects(2000, 6, [2.0, 0.0], rng));
        errors.extend(fresh.outcome(Strategy::ThreeWay, &decider(rule)).error_rate(Action::Accept));
    }
    assert!(
        errors.len() >= 5 && errors.iter().filter(|&&error| error > 0.15).count() <= 1,
        "{errors:?}"
    );
}

#[test]
fn another_row_of_a_known_subject_gains_from_it() {
    let rng = &mut Rng::with_seed(0);
    let known = subjects(400, 8, [0.8, 0.0], rng);
    let model = fit(&cases(&repeated(&known, 0.05, |_| true, rng)));
    let model = Model::from_bytes(&model.to_bytes().unwrap()).unwrap();
    assert!(cost(&on_fresh(&model, &repeated(&known, 0.05, |_| false, rng))).mean < 0.1);
}

#[test]
fn repeats_are_found_in_a_table_of_many_blocks() {
    let rng = &mut Rng::with_seed(0);
    let rows = repeated(&subjects(5000, 8, [1.0, 0.0], rng), 0.02, |_| true, rng);
    let found = cases(&rows).with_repeats_found(&Silent).unwrap().repeats().unwrap().subjects;
    assert!((4700..5200).contains(&found), "{found}");
}

#[test]
fn independent_rows_are_left_alone_even_where_many_are_equal() {
    for (seed, width, step) in [(0, 8, 1e-9), (1, 2, 1e-9), (2, 3, 1.0), (3, 6, 1.5), (4, 9, 2.5)] {
        let rng = &mut Rng::with_seed(seed);
        let mut rows = subjects(1500, width, [2.0, 0.0], rng);
        rows.iter_mut().flat_map(|row| &mut row.0).for_each(|x| *x = (*x / step).round() * step);
        let cases = cases(&rows);
        let found = cases.with_repeats_found(&Silent).unwrap();
        assert!(!found.repeats().unwrap().is_any(), "{width}: {:?}", found.repeats());
    }
}

#[test]
fn repeating_ids_are_subjects_but_telling_labels_are_evidence() {
    let rng = &mut Rng::with_seed(0);
    let mut rows = subjects(900, 2, [0.0, 0.0], rng);
    let owners: Vec<usize> = rows.iter().map(|_| rng.usize(..600)).collect();
    rows.iter_mut().zip(&owners).for_each(|(row, owner)| row.1 = owner % 2 == 0);
    let labels: Vec<String> = owners.iter().map(|owner| format!("k{owner}")).collect();
    let with =
        |name| cases_with(&rows, vec![Column::nominal(name, labels.iter().map(String::as_str))]);
    assert!(cost(&Trial::of_model(&fit(&with("shop")))).mean < 0.45);
    for name in ["customer", "PatientID", "loan_id"] {
        let model = fit(&with(name));
        assert!(model.identifiers() == [name] && !model.evidence().has_skill());
    }
}

#[test]
fn the_interval_of_a_small_table_holds() {
    let mut above = 0;
    for seed in 0..60 {
        let rng = &mut Rng::with_seed(seed);
        let truth = [[1.5, 0.0], [3.0, -1.0], [2.0, -4.0]][seed as usize % 3];
        let model = fit(&cases(&subjects(rng.usize(40..=120), 6, truth, rng)));
        let real = cost(&on_fresh(&model, &subjects(1000, 6, truth, rng))).mean;
        above += usize::from(real > cost(&Trial::of_model(&model)).high + 1e-9);
    }
    assert!(above <= 4, "{above} of 60");
}

#[test]
fn noise_is_deferred_however_few_the_rows_or_many_the_columns() {
    let mut deferred = Vec::new();
    for (seed, [rows, width]) in
        (0..).zip([[10, 5], [20, 5], [40, 5], [40, 20], [100, 500]].repeat(6))
    {
        let rng = &mut Rng::with_seed(seed);
        let model = fit(&cases(&subjects(rows, width, [0.0, 0.0], rng)));
        let fresh = on_fresh(&model, &subjects(100, width, [0.0, 0.0], rng));
        deferred.push(
            fresh.outcome(Strategy::ThreeWay, &decider(Rule::default())).share(Action::Defer),
        );
    }
    assert!(deferred.iter().filter(|&&share| share < 1.0).count() <= 1, "{deferred:?}");
}

#[test]
fn with_times_the_estimate_is_about_later_rows() {
    let rng = &mut Rng::with_seed(0);
    let mut rows = subjects(1200, 3, [3.0, 0.0], rng);
    // The last attribute is the time, and the pattern turns round every 100 rows.
    for (place, row) in rows.iter_mut().enumerate() {
        row.0[2] = place as f64;
        row.1 ^= place / 100 % 2 == 1;
    }
    let mut structure = Structure::default();
    structure.independent = true;
    let shuffled = cases(&rows).with_structure(structure.clone()).unwrap();
    structure.times = Some((0..rows.len()).map(|place| place as f64).collect());
    let timed = cases(&rows).with_structure(structure).unwrap();
    let [shuffled, timed] =
        [shuffled, timed].map(|cases| cost(&Trial::of_model(&fit(&cases))).mean);
    assert!(shuffled < 0.9 && timed > 1.2, "{shuffled} {timed}");
}

#[test]
fn weights_undo_a_biased_sample() {
    let rng = &mut Rng::with_seed(0);
    let mut rows = subjects(6000, 3, [1.0, -2.5], rng);
    rows.retain(|row| row.1 || rng.f64() < 0.2);
    let mut structure = Structure::default();
    structure.weights = Some(rows.iter().map(|row| if row.1 { 1.0 } else { 5.0 }).collect());
    let model = fit(&cases(&rows).with_structure(structure).unwrap());
    let fresh = on_fresh(&model, &subjects(4000, 3, [1.0, -2.5], rng));
    let printed = cost(&Trial::of_model(&model));
    assert!(fresh.calibration_error(&[1]) < 0.03);
    assert!((printed.low..printed.high).contains(&cost(&fresh).mean));
}

#[test]
fn renaming_the_classes_changes_no_probability() {
    let rows = subjects(300, 4, [1.5, 0.5], &mut Rng::with_seed(0));
    let [first, second] = [["a", "b"], ["z", "b"]].map(|names| {
        let table = table(&rows, names, Vec::new());
        let model = fit(&Cases::new(&table, &Roles::default()).unwrap());
        let class = trisect::find_class(model.classes(), "b").unwrap();
        let predictions = model.predict(&table, &Silent).unwrap();
        Vec::from_iter((0..rows.len()).map(|row| predictions.probabilities(row)[class]))
    });
    assert_eq!(first, second);
}

#[test]
fn a_column_that_gives_the_outcome_away_is_named() {
    let rng = &mut Rng::with_seed(0);
    let rows = subjects(600, 3, [1.5, -1.0], rng);
    let paid = Column::numeric("paid", rows.iter().map(|row| f64::from(row.1) + rng.f64() / 2.0));
    let closed = Column::numeric(
        "closed",
        rows.iter().map(|row| (row.1 && rng.f64() < 0.7).then(|| rng.f64())),
    );
    assert!(cases(&rows).likely_leaks().unwrap().is_empty());
    let leaks = cases_with(&rows, vec![paid.unwrap(), closed.unwrap()]).likely_leaks().unwrap();
    let found = Vec::from_iter(leaks.iter().map(|leak| (&*leak.column, leak.by_gaps)));
    assert_eq!(found, [("paid", false), ("closed", true)]);
}

#[test]
fn the_levels_of_a_column_that_sets_the_class_are_no_subjects() {
    for (levels, count) in [(8, 400), (12, 200), (18, 300), (40, 600)] {
        let rng = &mut Rng::with_seed(levels);
        let mut row = |_| {
            let level = rng.u64(..levels);
            (vec![level as f64, rng.f64()], level.is_multiple_of(3))
        };
        let cases = cases(&(0..count).map(&mut row).collect());
        let found = cases.with_repeats_found(&Silent).unwrap();
        assert!(!found.repeats().unwrap().is_any(), "{levels}: {:?}", found.repeats());
    }
}
