//! Many strings in one allocation.

/// A column of strings in one allocation.
#[derive(Clone, Debug, Default)]
pub struct StringColumn {
    text: String,
    ends: Vec<usize>,
}

impl StringColumn {
    /// Appends a string.
    pub fn push(&mut self, value: &str) {
        self.text.push_str(value);
        self.ends.push(self.text.len());
    }

    /// Appends the strings of `other`.
    pub fn append(&mut self, other: &Self) {
        self.ends.extend(other.ends.iter().map(|end| self.text.len() + end));
        self.text.push_str(&other.text);
    }

    /// The string at `index`, if there is one.
    #[inline]
    pub fn get(&self, index: usize) -> Option<&str> {
        let end = *self.ends.get(index)?;
        self.text.get(index.checked_sub(1).map_or(0, |previous| self.ends[previous])..end)
    }

    /// The number of strings.
    pub fn len(&self) -> usize {
        self.ends.len()
    }

    /// Whether there is no string.
    pub fn is_empty(&self) -> bool {
        self.ends.is_empty()
    }

    /// The size of the strings and their offsets.
    pub fn heap_bytes(&self) -> usize {
        self.text.len() + size_of_val(&self.ends[..])
    }
}
