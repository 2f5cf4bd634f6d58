//! The library calls, timed by criterion: `cargo bench -p trisect-benches`.

use std::cell::LazyCell;

use criterion::{Criterion, Throughput};
use fuzzy_relation::{Bandwidth, Distances, Gaussian, OwnVote, Relation, Weights, matrix};
use grey_lattice::{Discernibility, GreyTable};
use table_io::{Options, Sheet};
use trisect::model::{Method, Model};
use trisect::regions::{Inference, Study, degrees};
use trisect::rules::Mined;
use trisect::{Cases, Roles};
use trisect_progress::Silent;

/// The shape of a random table.
#[derive(Debug, Clone, Copy)]
struct Shape {
    rows: usize,
    numeric: usize,
    nominal: usize,
    missing: f64,
    classes: usize,
}

const PLAIN: Shape = Shape { rows: 10_000, numeric: 16, nominal: 0, missing: 0.0, classes: 3 };

impl Shape {
    fn csv(self) -> Vec<u8> {
        let mut rng = fastrand::Rng::with_seed(0);
        let mut text: String =
            (0..self.numeric + self.nominal).map(|place| format!("a{place},")).collect();
        text += "class\n";
        for _ in 0..self.rows {
            let class = rng.usize(..self.classes);
            for place in 0..self.numeric + self.nominal {
                let value = rng.f64() * 4.0 + ((class + place) % 3) as f64;
                text += &match place < self.numeric {
                    _ if rng.f64() < self.missing => ",".to_owned(),
                    true => format!("{value:.4},"),
                    false => format!("v{value:.0},"),
                };
            }
            text += &format!("c{class}\n");
        }
        text.into_bytes()
    }

    fn cases(self) -> Cases {
        Cases::new(&read(self.csv()), &Roles::default()).unwrap()
    }
}

fn read(bytes: Vec<u8>) -> irv_table::Table {
    Sheet::from_bytes("bench", bytes, Options::default()).unwrap().table().unwrap().table
}

fn kernel(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("kernel");
    let delta = Bandwidth::new(0.3).unwrap();
    for (name, shape) in [
        ("8", Shape { numeric: 8, ..PLAIN }),
        ("16", PLAIN),
        ("16, 30% missing", Shape { missing: 0.3, ..PLAIN }),
        ("16, 26 classes", Shape { classes: 26, ..PLAIN }),
        ("8 and 8 nominal", Shape { numeric: 8, nominal: 8, ..PLAIN }),
        ("70", Shape { numeric: 70, ..PLAIN }),
    ] {
        let cases = shape.cases();
        let distances = Distances::within(cases.attributes()).unwrap();
        let classes = Weights::classes(cases.labels(), shape.classes).unwrap();
        group.throughput(Throughput::Elements((shape.rows * shape.rows) as u64));
        group.bench_function(name, |b| {
            b.iter(|| Gaussian::new(&distances, delta).sums(&classes, OwnVote::Counted, &Silent))
        });
    }
    group.finish();
    let distances = Distances::within(Shape { rows: 2000, ..PLAIN }.cases().attributes()).unwrap();
    criterion.bench_function("matrix", |b| b.iter(|| matrix(&Gaussian::new(&distances, delta))));
}

fn reading(criterion: &mut Criterion) {
    let bytes = Shape { rows: 100_000, numeric: 10, nominal: 6, missing: 0.05, classes: 2 }.csv();
    criterion.bench_function("read", |b| b.iter(|| read(bytes.clone())));
}

/// What each verb calls, on tables of several shapes.
fn verbs(criterion: &mut Criterion) {
    let usual = Shape { numeric: 8, nominal: 4, missing: 0.05, ..PLAIN };
    for (name, shape) in [
        ("small", Shape { rows: 150, ..usual }),
        ("usual", usual),
        ("tall", Shape { rows: 100_000, ..usual }),
        ("wide", Shape { rows: 2000, numeric: 700, nominal: 300, ..usual }),
        ("classes", Shape { classes: 100, ..usual }),
    ] {
        let (mut group, cases) = (criterion.benchmark_group(name), shape.cases());
        let fit = || Model::fit(&cases, &Method::default(), &Silent).unwrap();
        let model = LazyCell::new(fit);
        let (study, grey) = (Study::from(&cases), GreyTable::new(cases.attributes()));
        let pairs = Discernibility::new(&grey, Some(&cases.labels())).unwrap();
        group.bench_function("fit", |b| b.iter(fit));
        group.bench_function("predict", |b| {
            let model = &*model;
            b.iter(|| model.predict(cases.attributes(), &Silent).unwrap())
        });
        group.bench_function("regions", |b| {
            b.iter(|| degrees(&study, &Inference::default(), &Silent).unwrap())
        });
        group.bench_function("rules", |b| b.iter(|| Mined::at_a_glance(&cases, &Silent).unwrap()));
        group.bench_function("reduce", |b| b.iter(|| pairs.reduct(&Silent).unwrap()));
    }
}

fn main() {
    let mut criterion = Criterion::default().sample_size(10).configure_from_args();
    for benchmarks in [kernel, reading, verbs] {
        benchmarks(&mut criterion);
    }
    criterion.final_summary();
}
