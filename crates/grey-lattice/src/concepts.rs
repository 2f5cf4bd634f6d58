//! Enumerates concepts by Close-by-One, tightening one chain by one step at a time.

use std::ops::ControlFlow;

use foldhash::HashMap;
use trisect_progress::Observer;

use crate::{Context, Error};

/// The most concepts that are counted or listed.
pub const MAX_CONCEPTS: usize = 10_000_000;

/// The words of a set of rows that are not 0, with their places.
type Extent = Vec<(u32, u64)>;

/// A concept on the way down.
#[derive(Clone, Default)]
struct Frame {
    extent: Extent,
    /// For each chain, the steps whose sets include the extent.
    steps: Vec<u32>,
    /// The next chain to tighten.
    chain: usize,
}

/// Concepts with their order.
#[derive(Debug, Clone, PartialEq)]
pub struct Lattice {
    /// The rows of each concept, the largest extent first.
    pub extents: Vec<Vec<usize>>,
    /// Pairs of a concept and one directly below it.
    pub covers: Vec<[usize; 2]>,
    /// What each concept's rows have in common that those of no concept above it have.
    pub novelties: Vec<Vec<String>>,
}

impl Lattice {
    /// The most concepts that it is wise to hold at once.
    pub const MAX_CONCEPTS: usize = 1_000_000;
}

#[inline]
fn is_within(extent: &Extent, set: &[u64]) -> bool {
    extent.iter().all(|&(place, word)| word & !set[place as usize] == 0)
}

#[inline]
fn narrow(extent: &Extent, set: &[u64], into: &mut Extent) -> usize {
    into.clear();
    into.extend(
        extent
            .iter()
            .map(|&(place, word)| (place, word & set[place as usize]))
            .filter(|&(_, word)| word != 0),
    );
    into.iter().map(|(_, word)| word.count_ones() as usize).sum()
}

fn list(extent: &Extent, rows: &mut Vec<usize>) {
    rows.clear();
    for &(place, mut word) in extent {
        while word != 0 {
            rows.push(64 * place as usize + word.trailing_zeros() as usize);
            word &= word - 1;
        }
    }
}

impl Context {
    /// Gives `receiver` the rows of each concept once, ascending. It can stop the enumeration.
    /// Memory does not grow with the number of concepts.
    pub fn for_each<B>(
        &self,
        mut receiver: impl FnMut(&[usize]) -> ControlFlow<B>,
    ) -> ControlFlow<B> {
        let mut rows = Vec::new();
        self.walk(|frame| {
            list(&frame.extent, &mut rows);
            receiver(&rows)
        })
    }

    /// The number of concepts, if it is at most `limit`.
    ///
    /// # Errors
    ///
    /// [`Error::TooManyConcepts`] past the limit, and [`Error::Cancelled`] if the observer cancels.
    pub fn count(&self, limit: usize, observer: &dyn Observer) -> Result<usize, Error> {
        const STRIDE: usize = 1 << 12;
        observer.begin("counting concepts, up to the limit", limit as u64);
        let mut count = 0;
        let outcome = self.walk(|_| {
            count += 1;
            match count % STRIDE {
                _ if count > limit => ControlFlow::Break(Error::TooManyConcepts(limit)),
                0 => observer.advance(STRIDE as u64).map_or_else(
                    |cancelled| ControlFlow::Break(cancelled.into()),
                    ControlFlow::Continue,
                ),
                _ => ControlFlow::Continue(()),
            }
        });
        outcome.break_value().map_or(Ok(count), Err)
    }

    /// The rows of all the concepts, if those are at most `limit`.
    ///
    /// # Errors
    ///
    /// [`Error::TooManyConcepts`] past the limit, and [`Error::Cancelled`] if the observer cancels.
    pub fn extents(&self, limit: usize, observer: &dyn Observer) -> Result<Vec<Vec<usize>>, Error> {
        let mut extents = Vec::with_capacity(self.count(limit, observer)?);
        _ = self.for_each(|rows| {
            extents.push(rows.to_vec());
            ControlFlow::<()>::Continue(())
        });
        Ok(extents)
    }

    /// All the concepts with their cover relation, if they are at most `limit`.
    ///
    /// # Errors
    ///
    /// [`Error::TooManyConcepts`] past the limit, and [`Error::Cancelled`] if the observer cancels.
    pub fn lattice(&self, limit: usize, observer: &dyn Observer) -> Result<Lattice, Error> {
        let mut concepts = Vec::with_capacity(self.count(limit, observer)?);
        _ = self.walk(|frame| {
            let mut rows = Vec::new();
            list(&frame.extent, &mut rows);
            concepts.push((rows, frame.clone()));
            ControlFlow::<()>::Continue(())
        });
        concepts.sort_by(|a, b| b.0.len().cmp(&a.0.len()).then_with(|| a.0.cmp(&b.0)));
        let place_of: HashMap<&Extent, usize> =
            concepts.iter().map(|(_, frame)| &frame.extent).zip(0..).collect();

        let (mut covers, mut child) = (Vec::new(), Extent::new());
        let mut inherited = vec![vec![0; self.chains.len()]; concepts.len()];
        for (upper, (rows, frame)) in concepts.iter().enumerate() {
            observer.advance(0)?;
            // Whatever lies below lies within one of these, so the greatest of them are the covers.
            let mut below =
                Vec::from_iter(place_of.get(&Extent::new()).copied().filter(|_| !rows.is_empty()));
            for set in frame
                .steps
                .iter()
                .enumerate()
                .filter_map(|(chain, &steps)| self.next_set(chain, steps))
            {
                narrow(&frame.extent, set, &mut child);
                below.extend(place_of.get(&child));
            }
            below.sort_unstable();
            let first = covers.len();
            for lower in below {
                let includes = |&[_, other]: &[usize; 2]| {
                    concepts[lower].0.iter().all(|row| concepts[other].0.binary_search(row).is_ok())
                };
                if !covers[first..].iter().any(includes) {
                    covers.push([upper, lower]);
                    inherited[lower]
                        .iter_mut()
                        .zip(&frame.steps)
                        .for_each(|(most, &steps)| *most = steps.max(*most));
                }
            }
        }
        let novelties = concepts.iter().zip(inherited).map(|((_, frame), inherited)| {
            let new = frame
                .steps
                .iter()
                .zip(inherited)
                .zip(&self.chains)
                .filter(|((steps, inherited), _)| *steps > inherited);
            new.map(|((&steps, _), chain)| chain.labels[steps as usize - 1].clone()).collect()
        });
        Ok(Lattice {
            novelties: novelties.collect(),
            extents: concepts.into_iter().map(|(rows, _)| rows).collect(),
            covers,
        })
    }

    fn walk<B>(&self, mut visit: impl FnMut(&Frame) -> ControlFlow<B>) -> ControlFlow<B> {
        let word =
            |place: usize| (place as u32, u64::MAX >> (64 - (self.rows - 64 * place).min(64)));
        let mut top = Frame {
            extent: (0..self.rows.div_ceil(64)).map(word).collect(),
            steps: vec![0; self.chains.len()],
            chain: 0,
        };
        let mut depth = usize::from(self.rows >= self.min_extent.max(1));
        if depth == 1 {
            self.close(&mut top);
            visit(&top)?;
        }
        // The stack may be as deep as there are rows, so it is not the call stack.
        let mut stack = vec![top];
        while depth > 0 {
            stack.resize_with(stack.len().max(depth + 1), Frame::default);
            let [.., parent, child] = &mut stack[..=depth] else { break };
            let chain = parent.chain;
            if chain == self.chains.len() {
                depth -= 1;
                continue;
            }
            parent.chain += 1;
            let Some(set) = self.next_set(chain, parent.steps[chain]) else { continue };
            // If an earlier chain tightens too, the concept is reached through that one.
            let tightens = |extent: &Extent, earlier| {
                self.next_set(earlier, parent.steps[earlier])
                    .is_some_and(|set| is_within(extent, set))
            };
            if narrow(&parent.extent, set, &mut child.extent) >= self.min_extent.max(1)
                && !(0..chain).rev().any(|earlier| tightens(&child.extent, earlier))
            {
                child.steps.clone_from(&parent.steps);
                child.chain = chain;
                self.close(child);
                visit(child)?;
                depth += 1;
            }
        }
        if self.has_empty { visit(&Frame::default()) } else { ControlFlow::Continue(()) }
    }

    /// Takes every step that excludes no row, from the frame's chain on.
    fn close(&self, frame: &mut Frame) {
        for (chain, steps) in frame.steps.iter_mut().enumerate().skip(frame.chain) {
            let includes = |steps| {
                self.next_set(chain, steps).is_some_and(|set| is_within(&frame.extent, set))
            };
            // Strides double and then halve, since a chain may have thousands of steps.
            let mut stride = 1;
            while includes(*steps + stride - 1) {
                (*steps, stride) = (*steps + stride, 2 * stride);
            }
            while stride > 1 {
                stride /= 2;
                *steps += if includes(*steps + stride - 1) { stride } else { 0 };
            }
        }
    }
}
