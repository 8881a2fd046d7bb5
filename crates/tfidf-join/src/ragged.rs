//! Many short slices in one allocation: the rows or the columns of a sparse matrix.

/// A sequence of slices, stored contiguously.
#[derive(Clone, Debug)]
pub struct Ragged<T> {
    /// The start of each slice, then the end of the last one.
    offsets: Vec<usize>,
    items: Vec<T>,
}

impl<T> Default for Ragged<T> {
    fn default() -> Self {
        Self { offsets: vec![0], items: Vec::new() }
    }
}

impl<T: Copy + Default> Ragged<T> {
    /// Puts each `(slice_index, item)` of `iterate` in its slice, in order. Calls `iterate` twice.
    pub fn from_groups<I: Iterator<Item = (u32, T)>>(
        slice_count: usize,
        iterate: impl Fn() -> I,
    ) -> Self {
        let mut offsets = vec![0; slice_count + 1];
        iterate().for_each(|(index, _)| offsets[index as usize + 1] += 1);
        let mut total = 0;
        offsets.iter_mut().for_each(|offset| (*offset, total) = (total, total + *offset));
        let mut items = vec![T::default(); total];
        iterate().for_each(|(index, item)| {
            let next = &mut offsets[index as usize + 1];
            items[*next] = item;
            *next += 1;
        });
        Self { offsets, items }
    }

    pub fn push(&mut self, slice: impl IntoIterator<Item = T>) {
        self.items.extend(slice);
        self.offsets.push(self.items.len());
    }

    /// The number of slices.
    pub fn len(&self) -> usize {
        self.offsets.len() - 1
    }

    pub fn heap_bytes(&self) -> usize {
        size_of_val(&self.offsets[..]) + size_of_val(&self.items[..])
    }

    #[inline(always)]
    pub fn get(&self, index: usize) -> &[T] {
        &self.items[self.offsets[index]..self.offsets[index + 1]]
    }
}
