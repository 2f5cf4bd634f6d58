//! Finds slightly different rows of one subject.
//!
//! Going outwards from a row of an ordinary table, distances grow smoothly, and so does the share
//! of rows with another class. Near-copies leave one of two marks: a *gap* in the distances, inside
//! which the classes agree, or a *kink*, where the nearest rows agree and then abruptly do not.

use std::collections::BTreeMap;

use irv_table::{Column, Table};
use trisect_progress::Observer;

use super::MAJOR;
use super::subjects::Subjects;
use super::vicinity::{
    BLOCK, Likeness, Vicinity, blocks, column_weights, describing_columns, room_for_clusters,
    sample_by_class,
};
use crate::Error;
use crate::index::Neighbour;

/// The neighbours that are looked at, and so a little more than the largest cluster.
const NEIGHBOURS: usize = 48;

/// Fewer rows show nothing.
const FEWEST_ROWS: usize = 20;

/// The table is judged by so many rows, from so many blocks.
const JUDGED_ROWS: usize = 1000;
const JUDGED_BLOCKS: usize = 3;

/// How often the columns are weighed anew.
const REWEIGHINGS: usize = 3;

/// A cut between blocks parts some clusters, so a large table is cut in several ways.
const WAYS_TO_CUT: u64 = 3;

/// Across a gap the distance grows by this factor at least, and by so much that evenly strewn rows
/// would do so once in e to this power. From one different label to two is no gap.
const LEAST_GAP: f32 = 1.45;
const LEAST_SURPRISE: f32 = 6.0;

/// What a set of rows must show.
#[derive(Clone, Copy)]
struct Proof {
    /// The share of the rows that has a gap.
    gapped: f64,
    /// The classes differ at most this share as often inside a gap or a kink as just outside.
    agreement: f64,
}

const OF_TABLE: Proof = Proof { gapped: 0.25, agreement: 0.7 };

/// A rare class may well lie in a few tight spots, and each class is one more chance to err.
const OF_ONE_CLASS: Proof = Proof { gapped: 0.65, agreement: 0.35 };

/// Oversampling makes a class large, so one with under a row in so many is not judged alone.
const SMALLEST_JUDGED: usize = 10;

/// With so many rows gapped, and classes that differ so seldom inside, no more proof is needed.
const PLAINLY_GAPPED_SHARE: f64 = 0.7;
const PLAIN_AGREEMENT: f64 = 0.15;

/// With so many rows gapped, the others are taken to stand alone.
const GAPS_SUFFICE: f64 = 0.85;

/// At a kink the rise to the middling neighbours is so many times the rise from there on, and those
/// differ in class this often at least.
const KINK_SHARPNESS: f64 = 2.0;
const LEAST_KINK: f64 = 0.04;

/// The agreement beyond chance must also fade so many times as much before the middling neighbours as
/// after them. This share of it is noise.
const FADING: f64 = 1.7;
const NOISE: f64 = 0.1;

/// The standard errors by which the classes must agree more.
const LEAST_Z: f64 = 4.0;

/// After a kink, a row is linked to at most so many others, up to where classes differ this share
/// as often as among strangers.
const MOST_LINKS: usize = 8;
const STRANGE_FROM: f64 = 0.7;

/// The links are judged in so many steps, from the shortest up.
const STEPS: usize = 40;

/// A major class is left alone if its rows are linked under this share as often as another's.
const TAKES_PART: f64 = 0.5;

/// A cluster may always have so many rows, which stops chains of chance links.
const CLUSTER_ROOM: usize = 8;

/// Subjects leave about half of the room empty at least, as a logarithm.
const SPARE_ROOM: f64 = 0.7;

/// Two rows that seem to be of one subject.
pub struct Link {
    pub rows: [usize; 2],
    /// Their distance, relative to that of strangers nearby.
    length: f32,
}

pub struct Links {
    /// The shortest first.
    pub list: Vec<Link>,
    largest_cluster: usize,
}

impl Links {
    /// The clusters among the linked `rows`, unless they fill the room that the columns give. They
    /// are then regions of the table, into which new rows will fall too, and no subjects.
    pub fn clusters(&self, table: &Table, rows: &[usize]) -> Result<Option<Subjects>, Error> {
        if self.list.is_empty() {
            return Ok(None);
        }
        let mut clusters = Subjects::new(table.rows());
        for &Link { rows: [a, b], .. } in &self.list {
            if clusters.size(a) + clusters.size(b) <= self.largest_cluster {
                clusters.join(a, b);
            }
        }
        let mut previous = foldhash::HashMap::default();
        let mut pairs = Vec::from_iter(
            rows.iter().filter_map(|&row| Some([previous.insert(clusters.root(row), row)?, row])),
        );
        pairs.truncate(JUDGED_ROWS);
        let room = room_for_clusters(&describing_columns(table), &pairs)?;
        Ok((room >= (previous.len() as f64).ln() + SPARE_ROOM).then_some(clusters))
    }
}

/// A row and its neighbours.
struct Surroundings {
    row: usize,
    /// Rows of the table, the nearest first.
    others: Vec<usize>,
    distances: Vec<f32>,
    /// How many are inside a gap.
    inside: usize,
}

/// Which neighbours are near-copies, in a table that has some.
struct Mark {
    /// Those inside a gap, and those with a shorter link than this.
    longest: f32,
}

/// The links among some rows that all differ. There are none unless the table shows a mark.
pub fn links(
    table: &Table,
    labels: &[u32],
    rows: &[usize],
    observer: &dyn Observer,
) -> Result<Links, Error> {
    let table = describing_columns(table);
    let mut list = Vec::new();
    let mut counts = Vec::new();
    if let Some(View { likeness, judged, mark }) = best_view(&table, labels, rows)? {
        let is_class = classes_taking_part(&judged, &mark, labels, rows);
        let takes_part = |link: &Link| link.rows.iter().all(|&row| is_class(labels[row]));
        let ways = if rows.len() > BLOCK { WAYS_TO_CUT } else { 1 };
        for block in (0..ways).flat_map(|seed| blocks(&table, rows, seed)) {
            observer.advance(0)?;
            for around in look_around(&table, &block, &Vec::from_iter(0..block.len()), &likeness)? {
                let before = list.len();
                list.extend(mark.links(&around).filter(takes_part));
                counts.extend(Some(list.len() - before).filter(|&count| count > 0));
            }
        }
    }
    list.sort_by(|a, b| a.length.total_cmp(&b.length));
    counts.sort_unstable();
    let usual = counts.get(counts.len() * 9 / 10).map_or(0, |count| count + 1);
    Ok(Links { list, largest_cluster: CLUSTER_ROOM.max(2 * usual) })
}

/// A way to compare rows under which the table shows a mark.
struct View {
    likeness: Likeness,
    judged: Vec<Surroundings>,
    mark: Mark,
}

impl View {
    fn new(
        table: &Table,
        labels: &[u32],
        rows: &[usize],
        likeness: Likeness,
    ) -> Result<Option<Self>, Error> {
        let mut judged = Vec::new();
        let blocks = Vec::from_iter(blocks(table, rows, 0).take(JUDGED_BLOCKS));
        for block in &blocks {
            let all: Vec<usize> = (0..block.len()).collect();
            let places =
                sample_by_class(&all, |place| labels[block[place]], JUDGED_ROWS / blocks.len());
            judged.extend(look_around(table, block, &places, &likeness)?);
        }
        Ok(Mark::find(&judged, labels).map(|mark| Self { likeness, judged, mark }))
    }

    /// How often one of the two nearest rows has another class, which is least in the truest view.
    fn blur(&self, labels: &[u32]) -> f64 {
        self.judged.iter().map(|around| around.disagreement(0..2, labels)).sum()
    }

    /// The shorter half of the links to nearest rows.
    fn surest_pairs(&self) -> Vec<[usize; 2]> {
        let mut links: Vec<Link> =
            self.judged.iter().filter_map(|around| self.mark.links(around).next()).collect();
        links.sort_by(|a, b| a.length.total_cmp(&b.length));
        links.iter().take(links.len().div_ceil(2)).map(|link| link.rows).collect()
    }
}

/// Some columns change from one row of a subject to the next, and others never do. So once a mark is
/// seen, the surest links show how to weigh the columns, and the table is looked at again.
fn best_view(table: &Table, labels: &[u32], rows: &[usize]) -> Result<Option<View>, Error> {
    if rows.len() < FEWEST_ROWS || table.columns().is_empty() {
        return Ok(None);
    }
    let even = Likeness::Closeness(vec![1.0; table.columns().len()]);
    let mut views = Vec::from_iter(View::new(table, labels, rows, even)?);
    if has_ties(&table.take(&blocks(table, rows, 0).next().unwrap_or_default())?) {
        views.extend(View::new(table, labels, rows, Likeness::Matches)?);
    }
    let Some(mut best) = views.into_iter().min_by(|a, b| a.blur(labels).total_cmp(&b.blur(labels)))
    else {
        return Ok(None);
    };
    for _ in 0..REWEIGHINGS {
        let likeness = Likeness::Closeness(column_weights(table, &best.surest_pairs())?);
        match View::new(table, labels, rows, likeness)? {
            Some(view) if view.blur(labels) <= best.blur(labels) => best = view,
            _ => break,
        }
    }
    Ok(Some(best))
}

/// Matches differ from closeness only where a number has several values, and ties.
fn has_ties(block: &Table) -> bool {
    const FEWEST_COLUMNS: usize = 4;
    const FEWEST_VALUES: usize = 5;
    let is_tied = |column: &Column| {
        let tied = FEWEST_VALUES..(column.rows() - column.missing()) * 9 / 10;
        column.categories().is_none() && tied.contains(&column.distinct())
    };
    block.columns().len() >= FEWEST_COLUMNS && block.columns().iter().any(is_tied)
}

fn look_around(
    table: &Table,
    block: &[usize],
    places: &[usize],
    likeness: &Likeness,
) -> Result<Vec<Surroundings>, Error> {
    if block.len() < FEWEST_ROWS {
        return Ok(Vec::new());
    }
    let count = NEIGHBOURS.min(block.len() / 2);
    let nearest = Vicinity::new(table, block, likeness)?.nearest(places, count);
    let surround = |(&place, found): (&usize, &Vec<Neighbour>)| Surroundings {
        row: block[place],
        others: found.iter().map(|other| block[other.case as usize]).collect(),
        distances: found.iter().map(|other| other.distance.sqrt().max(f32::EPSILON)).collect(),
        inside: 0,
    };
    let mut all: Vec<Surroundings> = places.iter().zip(&nearest).map(surround).collect();
    // From the middle neighbour to the last, the rows within reach double.
    let mut growths: Vec<f32> = all
        .iter()
        .map(|own| (own.distances[count - 1] / own.distances[count / 2 - 1]).ln())
        .collect();
    growths.sort_unstable_by(f32::total_cmp);
    let dimension = (2_f32.ln() / growths[growths.len() / 2]).min(table.columns().len() as f32);
    all.iter_mut().for_each(|own| own.inside = inside_gap(&own.distances, dimension));
    Ok(all)
}

/// How many neighbours lie before the widest gap, if there is one. Among rows strewn evenly in so
/// many dimensions, each step's surprise is exponentially distributed.
fn inside_gap(distances: &[f32], dimension: f32) -> usize {
    let growth = |inside: usize| distances[inside] / distances[inside - 1];
    let is_gap = |&inside: &usize| {
        growth(inside) >= LEAST_GAP
            && dimension * inside as f32 * growth(inside).ln() >= LEAST_SURPRISE
    };
    let surprise = |inside: usize| inside as f32 * growth(inside).ln();
    let gaps = (1..distances.len() * 3 / 4).filter(is_gap);
    gaps.max_by(|&a, &b| surprise(a).total_cmp(&surprise(b))).unwrap_or(0)
}

impl Surroundings {
    /// The share of some neighbours that have another class.
    fn disagreement(&self, ranks: std::ops::Range<usize>, labels: &[u32]) -> f64 {
        let others = &self.others[ranks.start..ranks.end.min(self.others.len())];
        let differing = others.iter().filter(|&&other| labels[other] != labels[self.row]);
        differing.count() as f64 / others.len() as f64
    }

    /// The neighbours beyond any usual cluster, and those farthest out.
    fn rings(&self) -> [std::ops::Range<usize>; 2] {
        let count = self.others.len();
        let first = (count / 8).max(4);
        [first..2 * first, count * 2 / 3..count]
    }

    fn link(&self, rank: usize) -> Link {
        let length = self.distances[rank] / self.distances[self.distances.len() - 1];
        Link { rows: [self.row, self.others[rank]], length }
    }
}

/// How often the classes differ near some rows and farther out.
struct Contrast {
    near: f64,
    far: f64,
    /// The difference in standard errors.
    z: f64,
}

impl Contrast {
    fn of(pairs: &[[f64; 2]]) -> Self {
        let count = pairs.len().max(1) as f64;
        let [near, far] = [0, 1].map(|end| pairs.iter().map(|pair| pair[end]).sum::<f64>() / count);
        let squares: f64 = pairs.iter().map(|pair| (pair[1] - pair[0]).powi(2)).sum();
        Self { near, far, z: (far - near) * count / squares.sqrt().max(f64::MIN_POSITIVE) }
    }
}

impl Mark {
    /// One class may have been oversampled, so each is judged alone as well as with the others.
    fn find(judged: &[Surroundings], labels: &[u32]) -> Option<Self> {
        let classes = by_class(judged, labels).into_values().map(|set| (set, OF_ONE_CLASS));
        let mut sets: Vec<_> =
            [(judged.iter().collect(), OF_TABLE)].into_iter().chain(classes).collect();
        sets.retain(|(set, _)| set.len() >= FEWEST_ROWS.max(judged.len() / SMALLEST_JUDGED));
        let has_gaps = sets.iter().any(|(set, proof)| has_gaps(set, labels, *proof));
        let gapped = judged.iter().filter(|around| around.inside > 0).count();
        if has_gaps && gapped as f64 >= GAPS_SUFFICE * judged.len() as f64 {
            return Some(Self { longest: 0.0 });
        }
        let mut rates: BTreeMap<u32, f64> = BTreeMap::new();
        let farthest = judged.iter().map(|around| around.others[around.others.len() - 1]);
        farthest
            .for_each(|row| *rates.entry(labels[row]).or_default() += 1.0 / judged.len() as f64);
        let chance = |set: &[&Surroundings]| {
            1.0 - set.iter().filter_map(|around| rates.get(&labels[around.row])).sum::<f64>()
                / set.len() as f64
        };
        let kinked = sets.iter().filter(|(set, proof)| has_kink(set, labels, *proof, chance(set)));
        let longest = kinked.map(|(set, _)| longest_link(set, labels)).reduce(f32::max);
        // Gaps prove that there are near-copies, though not all of those need lie inside one.
        let longest = longest.or(has_gaps.then(|| longest_link(&sets[0].0, labels)));
        longest.map(|longest| Self { longest })
    }

    fn links<'a>(&'a self, around: &'a Surroundings) -> impl Iterator<Item = Link> + 'a {
        let is_linked = |&rank: &usize| {
            rank < around.inside || (rank < MOST_LINKS && around.link(rank).length < self.longest)
        };
        (0..around.others.len()).take_while(is_linked).map(|rank| around.link(rank))
    }
}

fn by_class<'a>(
    judged: &'a [Surroundings],
    labels: &[u32],
) -> BTreeMap<u32, Vec<&'a Surroundings>> {
    let mut classes: BTreeMap<u32, Vec<_>> = BTreeMap::new();
    judged.iter().for_each(|around| classes.entry(labels[around.row]).or_default().push(around));
    classes
}

fn has_gaps(set: &[&Surroundings], labels: &[u32], proof: Proof) -> bool {
    let across = |around: &&Surroundings| {
        let inside = around.inside;
        [0..inside, inside..inside + MOST_LINKS].map(|ranks| around.disagreement(ranks, labels))
    };
    let pairs: Vec<[f64; 2]> = set.iter().filter(|around| around.inside > 0).map(across).collect();
    let share = pairs.len() as f64 / set.len() as f64;
    let Contrast { near, far, z } = Contrast::of(&pairs);
    (share >= proof.gapped && near <= proof.agreement * far && z >= LEAST_Z)
        || (set.len() >= 2 * FEWEST_ROWS
            && share >= PLAINLY_GAPPED_SHARE
            && near < PLAIN_AGREEMENT * far)
}

/// `chance` is how often two unrelated rows differ in class.
fn has_kink(set: &[&Surroundings], labels: &[u32], proof: Proof, chance: f64) -> bool {
    let between = |rings: &dyn Fn(&Surroundings) -> [std::ops::Range<usize>; 2]| {
        let pair =
            |around: &&Surroundings| rings(around).map(|ring| around.disagreement(ring, labels));
        Contrast::of(&Vec::from_iter(set.iter().map(pair)))
    };
    let inner = between(&|around| [0..1, around.rings()[0].clone()]);
    let outer = between(&Surroundings::rings);
    // Among many small classes the rise also flattens, as it nears chance. But what is left of the
    // agreement then fades at a steady rate.
    let left = |differing: f64| ((chance - differing).max(0.0) + NOISE * chance).ln();
    left(inner.near) - left(inner.far) >= FADING * (left(outer.near) - left(outer.far))
        && inner.near <= proof.agreement * inner.far
        && inner.far >= LEAST_KINK
        && inner.z >= LEAST_Z
        && inner.far - inner.near >= KINK_SHARPNESS * (outer.far - outer.near)
}

/// The length from which linked rows differ in class nearly as often as strangers do.
fn longest_link(set: &[&Surroundings], labels: &[u32]) -> f32 {
    let mut links = Vec::new();
    for around in set {
        let strangers = around.disagreement(around.rings()[0].clone(), labels);
        for rank in 0..MOST_LINKS {
            let surplus = STRANGE_FROM * strangers - around.disagreement(rank..rank + 1, labels);
            links.push((around.link(rank).length, surplus));
        }
    }
    links.sort_by(|a, b| a.0.total_cmp(&b.0));
    let mut total = 0.0;
    let totals = links.chunks(links.len().div_ceil(STEPS)).map(|step| {
        total += step.iter().map(|link| link.1).sum::<f64>();
        (total, step[step.len() - 1].0)
    });
    totals.max_by(|a, b| a.0.total_cmp(&b.0)).map_or(0.0, |(_, length)| length)
}

fn classes_taking_part(
    judged: &[Surroundings],
    mark: &Mark,
    labels: &[u32],
    rows: &[usize],
) -> impl Fn(u32) -> bool + use<> {
    let linked_share = |(class, set): (u32, Vec<&Surroundings>)| {
        let linked = set.iter().filter(|around| mark.links(around).next().is_some());
        (class, linked.count() as f64 / set.len() as f64)
    };
    let shares: BTreeMap<u32, f64> =
        by_class(judged, labels).into_iter().map(linked_share).collect();
    let most = shares.values().copied().fold(0.0, f64::max);
    let mut sizes: BTreeMap<u32, f64> = BTreeMap::new();
    rows.iter().for_each(|&row| *sizes.entry(labels[row]).or_default() += 1.0);
    let largest = sizes.values().copied().fold(0.0, f64::max);
    move |class| {
        sizes[&class] < MAJOR * largest
            || shares.get(&class).is_none_or(|&share| share >= TAKES_PART * most)
    }
}
