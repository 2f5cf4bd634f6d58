//! A tree in a model file. Versions 1 and 2 have these fields, so they never change.

use serde::{Deserialize, Serialize};

use super::tree::{Split, Tree};
use crate::{Attribute, Error};

#[derive(Clone, Serialize, Deserialize)]
pub struct SavedTree {
    /// Depth first: 0 for a leaf, and for a split 1 + its attribute.
    nodes: Vec<usize>,
    /// For each split on a category, the bits of the bins that go left. For each on a number,
    /// twice the last bin that goes left, plus 1 if a gap does.
    tests: Vec<u128>,
}

impl SavedTree {
    pub fn new(tree: &Tree, attributes: &[Attribute]) -> Self {
        let test = |Split { attribute, left }| {
            if attributes[attribute].is_nominal() {
                left
            } else {
                u128::from((left >> 1).count_ones() << 1) | left & 1
            }
        };
        Self {
            nodes: tree.nodes().map(|node| node.map_or(0, |split| 1 + split.attribute)).collect(),
            tests: tree.nodes().flatten().map(test).collect(),
        }
    }

    pub fn load(&self, attributes: &[Attribute]) -> Result<Tree, Error> {
        let mut tree = Tree::default();
        let mut tests = self.tests.iter();
        for &node in &self.nodes {
            let Some(attribute) = node.checked_sub(1) else {
                if tree.add_leaf() {
                    return Ok(tree);
                }
                continue;
            };
            match (attributes.get(attribute), tests.next()) {
                (Some(known), Some(&left)) if known.is_nominal() => {
                    tree.add_split(Split { attribute, left });
                }
                (Some(_), Some(&test @ ..256)) => {
                    tree.add_split(Split::up_to(attribute, (test / 2) as u8, test % 2 == 1));
                }
                _ => break,
            }
        }
        Err(Error::Damaged("trees"))
    }
}
