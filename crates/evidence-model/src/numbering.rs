//! The classes' numbers inside a model.
//!
//! Trees break ties and draw splits by class number, and users' classes are numbered by their
//! names. So a model numbers them again by their rows, and a new name changes no probability.

use crate::Error;
use crate::error::check_saved;

#[derive(Debug, Clone)]
pub struct Numbering {
    /// For each of the user's classes, its number inside.
    places: Vec<u32>,
}

impl Numbering {
    pub fn new(places: Vec<u32>) -> Result<Self, Error> {
        let mut sorted = places.clone();
        sorted.sort_unstable();
        check_saved(sorted.into_iter().eq(0..places.len() as u32), "classes")?;
        Ok(Self { places })
    }

    pub fn places(&self) -> &[u32] {
        &self.places
    }

    pub fn inner(&self, class: usize) -> usize {
        self.places[class] as usize
    }

    pub fn outer(&self, label: u32) -> usize {
        self.places.iter().position(|&place| place == label).unwrap_or_default()
    }

    /// Puts rows with an item per class in the user's order.
    pub fn to_outer<T: Copy>(&self, items: Vec<T>) -> Vec<T> {
        let rows = items.chunks_exact(self.places.len());
        rows.flat_map(|row| self.places.iter().map(|&place| row[place as usize])).collect()
    }
}
