//! An action on intervals holds at every point between their ends.

use fastrand::Rng;
use trisect::model::{Method, Model};
use trisect::{Action, Cases, Column, Interval, Roles, Rule, Silent, Table};

const WIDTH: usize = 4;
const POINTS: usize = 300;

fn table(rows: &[[f64; WIDTH]], labels: Option<Column>) -> Table {
    let column = |place: usize| {
        Column::numeric(format!("x{place}"), rows.iter().map(|row| row[place])).unwrap()
    };
    Table::new((0..WIDTH).map(column).chain(labels).collect()).unwrap()
}

#[test]
fn no_point_of_a_decided_box_gets_the_opposite_action() {
    let truths: [fn([f64; WIDTH]) -> bool; 3] = [
        |[a, b, c, _]| a > 0.5 && b > 0.5 && c > 0.5,
        |[a, b, ..]| (0.12..0.18).contains(&a) || b > 0.9,
        |[a, b, c, _]| (a - 0.4).hypot(b - 0.6) < 0.15 && c < 0.7,
    ];
    let [mut safe, mut decided] = [0; 2];
    for (seed, truth) in (0..).zip(truths) {
        let rng = &mut Rng::with_seed(seed);
        let rows: Vec<[f64; WIDTH]> = (0..1000).map(|_| [0; WIDTH].map(|_| rng.f64())).collect();
        let labels = Column::nominal(
            "class",
            rows.iter().map(|&row| if truth(row) { "bad" } else { "good" }),
        );
        let cases = Cases::new(&table(&rows, Some(labels)), &Roles::default()).unwrap();
        let model = Model::fit(&cases, &Method::default(), &Silent).unwrap();
        let actions = |table: &Table| {
            let predictions = model.predict(table, &Silent).unwrap();
            Vec::from_iter(
                (0..table.rows()).map(|row| predictions.decide(row, 1, &Rule::default()).action),
            )
        };
        for _ in 0..40 {
            let sides = [0; WIDTH].map(|_| {
                let length = if rng.f64() < 0.25 { 0.0 } else { rng.f64() };
                let low = rng.f64() * (1.0 - length);
                Interval::new(low, low + length).unwrap()
            });
            let columns =
                (0..WIDTH).map(|place| Column::interval(format!("x{place}"), [sides[place]]));
            let action = actions(&Table::new(columns.collect()).unwrap())[0];
            let point = |_| sides.map(|side| side.low() + rng.f64() * (side.high() - side.low()));
            let inside = actions(&table(&Vec::from_iter((0..POINTS).map(point)), None));
            assert!(
                action == Action::Defer
                    || inside.iter().all(|&own| own == action || own == Action::Defer)
            );
            if inside[0] != Action::Defer && inside.iter().all(|&own| own == inside[0]) {
                safe += 1;
                decided += usize::from(action != Action::Defer);
            }
        }
    }
    assert!(safe > 30 && 10 * decided >= 8 * safe, "{decided} of {safe}");
}
