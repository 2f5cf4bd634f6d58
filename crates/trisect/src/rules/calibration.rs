//! From a score to the share of held-out rows with such a score that were in the class.

/// A step rests on at least this many rows, if there are so many.
const LEAST_ROWS: usize = 15;

/// Steps that rise with the score.
#[derive(Debug, Clone, Default)]
pub(super) struct Curve(pub Vec<Step>);

#[derive(Debug, Clone, Copy)]
pub(super) struct Step {
    /// The least and the greatest score.
    pub scores: [f64; 2],
    pub members: usize,
    pub rows: usize,
}

/// A held-out row, whose weight is 1 on average.
#[derive(Debug, Clone, Copy)]
pub(super) struct Scored {
    pub score: f64,
    pub is_member: bool,
    pub weight: f64,
}

impl Step {
    /// As if one more row were in the class and one more outside, so that few rows prove little.
    fn rate(&self) -> f64 {
        (self.members + 1) as f64 / (self.rows + 2) as f64
    }

    fn join(self, later: Self) -> Self {
        Self {
            scores: [self.scores[0], later.scores[1]],
            members: self.members + later.members,
            rows: self.rows + later.rows,
        }
    }
}

impl Curve {
    /// Pools neighbouring scores until the shares rise and each rests on enough rows.
    pub fn fit(mut scored: Vec<Scored>) -> Self {
        scored.sort_by(|a, b| a.score.total_cmp(&b.score));
        let mut steps = Vec::<Step>::new();
        let mut left = scored.len();
        // Steps count whole rows, so each takes what the running sums have grown by.
        let mut sums = [0.0_f64; 2];
        for run in scored.chunk_by(|a, b| a.score == b.score) {
            let before = sums;
            run.iter().for_each(|row| sums[usize::from(row.is_member)] += row.weight);
            let [others, members] =
                [0, 1].map(|side| (sums[side].round() - before[side].round()) as usize);
            let mut step = Step { scores: [run[0].score; 2], members, rows: members + others };
            left -= run.len();
            while let Some(last) = steps.pop_if(|last| {
                last.rows < LEAST_ROWS
                    || (left == 0 && step.rows < LEAST_ROWS)
                    || last.members * step.rows >= step.members * last.rows
            }) {
                step = last.join(step);
            }
            steps.push(step);
        }
        Self(steps)
    }

    /// Between two steps it is the less decisive of them. Without any it is ½.
    pub fn probability(&self, score: f64) -> f64 {
        let above = self.0.partition_point(|step| step.scores[1] < score);
        match (self.0[..above].last(), self.0.get(above)) {
            (Some(below), Some(step)) if score < step.scores[0] => {
                0.5_f64.max(below.rate()).min(step.rate())
            }
            (_, Some(step)) | (Some(step), None) => step.rate(),
            (None, None) => 0.5,
        }
    }
}
