//! A union-find forest.

/// A partition of ids. A parent is never above its child, so a root is the smallest of its set.
pub struct DisjointSets {
    parents: Vec<u32>,
}

impl DisjointSets {
    /// A set for each id below `id_count`.
    pub fn new(id_count: u32) -> Self {
        Self { parents: (0..id_count).collect() }
    }

    /// Finds the root of `id`, and halves the path to it.
    pub fn find_root(&mut self, mut id: u32) -> u32 {
        while self.parents[id as usize] != id {
            let grandparent = self.parents[self.parents[id as usize] as usize];
            self.parents[id as usize] = grandparent;
            id = grandparent;
        }
        id
    }

    pub fn unite(&mut self, a: u32, b: u32) {
        let (a, b) = (self.find_root(a), self.find_root(b));
        self.parents[a.max(b) as usize] = a.min(b);
    }

    /// The root of each id.
    pub fn into_roots(mut self) -> Vec<u32> {
        for id in 0..self.parents.len() {
            self.parents[id] = self.parents[self.parents[id] as usize];
        }
        self.parents
    }
}
