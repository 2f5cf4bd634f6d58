//! Sets of rows that grow by joining: a union-find.

use foldhash::HashMap;

pub struct Subjects {
    parents: Vec<usize>,
    /// Valid at the roots.
    sizes: Vec<usize>,
}

impl Subjects {
    /// Each row alone.
    pub fn new(rows: usize) -> Self {
        Self { parents: (0..rows).collect(), sizes: vec![1; rows] }
    }

    /// The smaller set always goes under the larger, so the way is short.
    pub fn root(&self, mut row: usize) -> usize {
        while self.parents[row] != row {
            row = self.parents[row];
        }
        row
    }

    pub fn size(&self, row: usize) -> usize {
        self.sizes[self.root(row)]
    }

    /// Returns whether they were apart.
    pub fn join(&mut self, a: usize, b: usize) -> bool {
        let mut roots = [self.root(a), self.root(b)];
        roots.sort_by_key(|&root| self.sizes[root]);
        let [smaller, larger] = roots;
        if smaller != larger {
            self.parents[smaller] = larger;
            self.sizes[larger] += self.sizes[smaller];
        }
        smaller != larger
    }

    /// Joins the rows that have the same number.
    pub fn join_groups(&mut self, groups: &[u32]) {
        let mut first_row: HashMap<u32, usize> = HashMap::default();
        for (row, &group) in groups.iter().enumerate() {
            self.join(*first_row.entry(group).or_insert(row), row);
        }
    }

    pub fn into_groups(self) -> Vec<u32> {
        (0..self.parents.len()).map(|row| self.root(row) as u32).collect()
    }
}
