use irv_table::{Column, Table};

use crate::error::expect_count;
use crate::{Error, Grey};

/// How a column counts in a ranking.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct RankCriterion {
    /// Against those of the other columns.
    pub weight: f64,
    /// Whether less is better.
    pub is_cost: bool,
}

/// What a row's score measures. Less is better in both.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub enum Ranking {
    /// How far it is from the ideal.
    #[default]
    Distance,
    /// The possibility degree that it is at most the ideal. That is 1 for whatever misses the
    /// ideal, by however much, so it can tie a good row with a bad one.
    Possibility,
}

/// One row's place.
#[derive(Debug, Clone, PartialEq)]
pub struct Ranked {
    /// The row.
    pub row: usize,
    /// From 1. Rows that tie share one.
    pub rank: usize,
    /// The weighted mean of `parts`.
    pub score: f64,
    /// The score in each criterion.
    pub parts: Vec<f64>,
    /// Its missing cells.
    pub blanks: usize,
}

/// The rows from best to worst, with a criterion for each column.
///
/// A missing cell counts as the worst value in its column, so that saying nothing never pays.
/// Among equal scores, fewer missing cells come first.
///
/// # Errors
///
/// [`Error::Count`] unless there is a criterion per column, [`Error::Weights`] for weights that are
/// not valid, and [`Error::Kind`] for a column of labels.
pub fn rank(
    table: &Table,
    criteria: &[RankCriterion],
    ranking: Ranking,
) -> Result<Vec<Ranked>, Error> {
    expect_count("criteria", table.columns().len(), criteria.len())?;
    let total: f64 = criteria.iter().map(|criterion| criterion.weight).sum();
    if !(total > 0.0
        && total.is_finite()
        && criteria.iter().all(|criterion| criterion.weight >= 0.0))
    {
        return Err(Error::Weights);
    }
    let scores = table
        .columns()
        .iter()
        .zip(criteria)
        .map(|(column, criterion)| scores(column, criterion.is_cost, ranking));
    let scores: Vec<Vec<f64>> = scores.collect::<Result<_, _>>()?;
    let of_row = |row| {
        let parts: Vec<f64> = scores.iter().map(|scores| scores[row]).collect();
        let score = parts
            .iter()
            .zip(criteria)
            .map(|(part, criterion)| part * criterion.weight)
            .sum::<f64>()
            / total;
        Ranked {
            row,
            rank: 1,
            score,
            parts,
            blanks: table.columns().iter().filter(|column| column.is_missing(row)).count(),
        }
    };
    let mut ranked: Vec<Ranked> = (0..table.rows()).map(of_row).collect();
    ranked.sort_by(|a, b| a.score.total_cmp(&b.score));
    // Scores that differ by rounding alone are equal.
    let mut rank = 1;
    for tied in ranked.chunk_by_mut(|a, b| b.score - a.score <= 1e-14 * b.score) {
        tied.sort_by_key(|ranked| (ranked.blanks, ranked.row));
        for equal in tied.chunk_by_mut(|a, b| a.blanks == b.blanks) {
            equal.iter_mut().for_each(|ranked| ranked.rank = rank);
            rank += equal.len();
        }
    }
    Ok(ranked)
}

/// Each row's score in one column, after scaling it so that the best upper end is 1.
fn scores(column: &Column, is_cost: bool, ranking: Ranking) -> Result<Vec<f64>, Error> {
    if column.categories().is_some() {
        return Err(Error::Kind {
            column: column.name().to_owned(),
            expected: "numbers, ranges or grades to be ranked",
        });
    }
    let cells: Vec<Option<[f64; 2]>> = (0..column.rows())
        .map(|row| column.cell(row)?.range().map(|range| [range.low(), range.high()]))
        .collect();
    let [least, most] = [f64::min, f64::max]
        .map(|end| cells.iter().flatten().flatten().copied().reduce(end).unwrap_or(0.0));
    let scaled = |x: f64| match is_cost {
        false if least >= 0.0 && most > 0.0 => x / most,
        true if least > 0.0 => least / x,
        // Ratios mean nothing across zero, so the range takes their place.
        _ => {
            (x / 2.0 - if is_cost { most } else { least } / 2.0).abs()
                / (most / 2.0 - least / 2.0).max(f64::MIN_POSITIVE)
        }
    };
    let worst = [if is_cost { most } else { least }; 2];
    let ends = cells.into_iter().map(|cell| cell.unwrap_or(worst).map(scaled));
    let ends: Vec<[f64; 2]> = ends.map(|[a, b]| [a.min(b), a.max(b)]).collect();
    let ideal = [0, 1].map(|side| ends.iter().map(|ends| ends[side]).fold(0.0, f64::max));
    let score = |[low, high]: [f64; 2]| match ranking {
        Ranking::Distance => ((ideal[0] - low) + (ideal[1] - high)) / 2.0,
        Ranking::Possibility => {
            Grey::new(low, high).possibly_at_most(Grey::new(ideal[0], ideal[1]))
        }
    };
    Ok(ends.into_iter().map(score).collect())
}
