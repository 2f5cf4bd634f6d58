//! Where one row's probability of one class came from.

use fastrand::Rng;
use irv_table::Table;

use crate::known::Batch;
use crate::model::{Evidence, Stack};
use crate::rows::{Reader, Rows};
use crate::{Error, EvidenceModel};

/// The attributes that get a push of their own. In a wider table the others move as one, which
/// keeps time and memory linear in the columns.
const MOST_PLAYERS: usize = 100;

/// The walks of one explanation take about so many steps in each direction, in at most so many
/// pairs for each variant of the row.
const STEPS: usize = 4000;
const MOST_PAIRS: usize = 96;

/// A probability, taken apart in three ways.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Attribution {
    /// The likeliest other class.
    pub rival: usize,
    /// What each source added to the log-odds of the class against its rival. They sum to those
    /// log-odds. The paper's method has no parts, and none of these.
    pub sources: Vec<(&'static str, f64)>,
    /// Every kept case that weighs at all, the heaviest first.
    pub cases: Vec<Precedent>,
    /// The mean probability of some known cases.
    pub baseline: f64,
    /// How far each attribute moves the probability from there, the farthest first. They are
    /// sampled Shapley values. Past a hundred attributes, the least relevant share theirs evenly.
    pub pushes: Vec<Push>,
}

/// A known case that a probability rests on.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Precedent {
    /// Its place in the table that was fitted.
    pub row: usize,
    /// Its class.
    pub class: usize,
    /// Its share of all the evidence: its share in each part, times that part's share of the
    /// weights. The parts that hold no cases make up the rest.
    pub share: f64,
}

/// What one cell did to a probability.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Push {
    /// The cell's column.
    pub attribute: String,
    /// The cell, which is empty if it is missing.
    pub cell: String,
    /// The change in probability.
    pub change: f64,
}

/// Log-odds that differ by less are the same.
const ROUNDING: f64 = 1e-6;

impl EvidenceModel {
    /// Takes the probability of a row and a class apart.
    ///
    /// # Errors
    ///
    /// Those of [`estimate`](Self::estimate), [`Error::Table`] if there is no such row, and
    /// [`Error::NoSuchClass`].
    pub fn attribution(
        &self,
        table: &Table,
        row: usize,
        class: usize,
    ) -> Result<Attribution, Error> {
        let classes = self.classes.len();
        if class >= classes {
            return Err(Error::NoSuchClass(class));
        }
        let table = table.take(&[row])?;
        let readers = Reader::all(self.attributes(), &table)?;
        let mut variants = Vec::new();
        self.plan(&self.guard(), &readers, 0, &mut variants);
        let variants = Rows::new(self.attributes(), variants);
        let batch = Batch::new(&self.known, &variants);
        let probabilities = self.probabilities(&batch)?;
        let mean = |class: usize| {
            probabilities[class..].iter().step_by(classes).sum::<f64>() / variants.len() as f64
        };
        let others = (0..classes).filter(|&other| other != class);
        let rival = others.max_by(|&a, &b| mean(a).total_cmp(&mean(b))).unwrap_or(class);

        let (baseline, changes) = self.shapley(&variants, class)?;
        let push = |(reader, change): (&Reader, f64)| Push {
            attribute: reader.column.name().to_owned(),
            cell: reader.column.text(0),
            change,
        };
        let mut pushes: Vec<Push> = readers.iter().zip(changes).map(push).collect();
        pushes.sort_by(|a, b| b.change.abs().total_cmp(&a.change.abs()));
        let sources = self.sources(&batch, [class, rival], (mean(class) / mean(rival)).ln());
        Ok(Attribution { rival, sources, cases: self.precedents(&batch)?, baseline, pushes })
    }

    fn sources(
        &self,
        batch: &Batch,
        [class, rival]: [usize; 2],
        log_odds: f64,
    ) -> Vec<(&'static str, f64)> {
        let Evidence::Mixed(Stack { members, mix }) = &self.evidence else { return Vec::new() };
        let [class, rival] = [class, rival].map(|class| self.numbering.inner(class));
        let prior = &self.known.prior;
        let base = (prior[class] / prior[rival]).ln() + mix.offsets[class] - mix.offsets[rival];
        let mut sources = vec![("base rates", base)];
        for (member, weight) in members.iter().zip(&mix.weights) {
            let scores = member.part.score(batch);
            let lead = |scores: &[f32]| f64::from(scores[class]) - f64::from(scores[rival]);
            let leads: f64 = scores.chunks_exact(prior.len()).map(lead).sum();
            sources.push((member.name, weight * leads / batch.rows.len() as f64));
        }
        // Variants are averaged as probabilities, which pulls the log-odds towards 0.
        let rest = log_odds - sources.iter().map(|(_, more)| more).sum::<f64>();
        if batch.rows.len() > 1 {
            sources.push(("doubt about the gaps", rest));
        } else if self.kin.is_some() && rest.abs() > ROUNDING {
            sources.push(("a known row of the same subject", rest));
        }
        sources
    }

    fn precedents(&self, batch: &Batch) -> Result<Vec<Precedent>, Error> {
        let shares = match &self.evidence {
            Evidence::Paper(kernel) => kernel.shares_of_cases(&self.known, batch.rows)?,
            Evidence::Mixed(Stack { members, mix }) => {
                let total: f64 = mix.weights.iter().sum();
                let mut shares = vec![0.0; self.known.cases.labels.len()];
                for (member, weight) in members.iter().zip(&mix.weights) {
                    let within = member.part.shares_of_cases(batch).unwrap_or_default();
                    shares
                        .iter_mut()
                        .zip(within)
                        .for_each(|(sum, share)| *sum += weight / total * share);
                }
                shares
            }
        };
        let kept = &self.known.cases;
        let precedent = |(case, share): (usize, f64)| Precedent {
            row: kept.origins[case],
            class: self.numbering.outer(kept.labels[case]),
            share,
        };
        let mut cases: Vec<Precedent> = shares
            .into_iter()
            .enumerate()
            .filter(|&(_, share)| share > 0.0)
            .map(precedent)
            .collect();
        cases.sort_by(|a, b| b.share.total_cmp(&a.share).then(a.row.cmp(&b.row)));
        Ok(cases)
    }

    /// The attributes that change together in a walk.
    fn players(&self) -> Vec<Vec<usize>> {
        let weights = &self.known.index.metric.weights;
        let mut attributes: Vec<usize> = (0..weights.len()).collect();
        let mut others = Vec::new();
        if attributes.len() > MOST_PLAYERS {
            attributes.sort_by(|&a, &b| weights[b].total_cmp(&weights[a]));
            others.push(attributes.split_off(MOST_PLAYERS));
        }
        attributes.into_iter().map(|attribute| vec![attribute]).chain(others).collect()
    }

    /// Walks from known cases to the row, one cell at a time in random order and back, and credits
    /// each attribute with its steps. Returns the mean start too.
    fn shapley(&self, variants: &Rows, class: usize) -> Result<(f64, Vec<f64>), Error> {
        let width = self.attributes().len();
        let mut players = self.players();
        let pairs = variants.len() * (STEPS / width / variants.len()).clamp(1, MOST_PAIRS);
        let walks = 2 * pairs;
        let mut rng = Rng::with_seed(0);
        let mut baseline = 0.0;
        let mut changes = vec![0.0; width];
        for walk in 0..walks {
            if walk % 2 == 0 {
                rng.shuffle(&mut players)
            } else {
                players.reverse()
            }
            let target = variants.values(walk / 2 % variants.len());
            let mut values =
                self.known.cases.rows.values(walk / 2 % self.known.cases.labels.len()).to_vec();
            let mut steps = values.clone();
            for player in &players {
                player.iter().for_each(|&attribute| values[attribute] = target[attribute]);
                steps.extend(&values);
            }
            let steps = Rows::new(self.attributes(), steps);
            let probabilities = self.probabilities(&Batch::new(&self.known, &steps))?;
            let along: Vec<f64> =
                probabilities[class..].iter().step_by(self.classes.len()).copied().collect();
            baseline += along[0] / walks as f64;
            for (player, step) in players.iter().zip(along.windows(2)) {
                let share = (step[1] - step[0]) / (walks * player.len()) as f64;
                player.iter().for_each(|&attribute| changes[attribute] += share);
            }
        }
        Ok((baseline, changes))
    }
}
