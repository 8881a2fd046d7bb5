//! Upper bounds on a term's impacts under one weighting, by which a query skips postings.
//!
//! ```text
//! u8 0x80 + n | f32 largest impact | a byte for each of the next n RANKS | a byte per cell
//! ```
//!
//! A rank's byte is how far its impact is below the previous rank's, in steps of 2¹⁶ in the bits of
//! an `f32`, rounded so that the impact is never overstated. Format 1 has `u8 n`, and then the
//! impacts at the first `n` ranks as `f32`.
//!
//! A cell is a range of 64 documents for a frequent term, and more documents for a rarer one. Its
//! byte is its largest impact in 255ths of the term's largest, rounded up.

/// The documents in a range.
pub const RANGE: usize = 64;
/// Factors and range maxima are padded to this many documents: one vector of ranges.
pub const GROUP: usize = RANGE * 16;
/// The ranks, counting from the best posting, whose impacts are stored.
pub const RANKS: [usize; 10] = [1, 2, 5, 10, 20, 50, 100, 200, 500, 1000];
/// Shorter lists have no stored bounds: reading them is as cheap.
pub const MIN_DF: u32 = 32;

const HAS_STEPS: u8 = 0x80;
/// Less than 0.8% of an impact.
const STEP: u32 = 1 << 16;

/// Returns `(shift, cell_count)` for a term: each cell has 2 to the power of `shift` ranges.
///
/// A term with a posting per range or more has a cell per range. Any other has cells of whole
/// groups, with about eight postings in each.
#[inline]
pub fn compute_cell_layout(df: u32, document_count: u32) -> (u32, usize) {
    let range_count = (document_count as usize).next_multiple_of(GROUP) / RANGE;
    let shift = match df as usize {
        df if df >= range_count.max(128) => 0,
        df if df < MIN_DF as usize => 24,
        df => (range_count * 8 / df).next_power_of_two().ilog2().max(4),
    };
    (shift, range_count.div_ceil(1 << shift))
}

/// Appends a term's bounds to `out`: its impacts at the first [`RANKS`], and its cells' maxima.
pub fn write(ranked: &[f32], maxima: &[f32], out: &mut Vec<u8>) {
    write_ranked(ranked.iter().copied(), out);
    let scale = 255.0 / ranked.first().map_or(1.0, |largest| largest.max(f32::MIN_POSITIVE));
    // Truncating and adding one rounds up without a call to the maths library.
    out.extend(maxima.iter().map(|&max| ((max * scale) as u8).saturating_add((max > 0.0).into())));
}

/// Omits the ranks from the first whose impact is too far below the previous one.
fn write_ranked(mut impacts: impl Iterator<Item = f32>, out: &mut Vec<u8>) {
    let (header_index, mut previous) = (out.len(), impacts.next().unwrap_or(0.0).to_bits());
    out.push(HAS_STEPS);
    out.extend(previous.to_le_bytes());
    out.extend(impacts.map_while(|impact| {
        let step_count =
            u8::try_from(previous.saturating_sub(impact.to_bits()).div_ceil(STEP)).ok()?;
        previous = previous.saturating_sub(u32::from(step_count) * STEP);
        Some(step_count)
    }));
    out[header_index] += (out.len() - header_index - 5) as u8;
}

/// The bounds of a term with fewer than [`MIN_DF`] postings: its largest impact, in one cell.
#[inline]
pub fn encode_short_list(max_impact: f32) -> [u8; 6] {
    let [a, b, c, d] = max_impact.to_le_bytes();
    [HAS_STEPS, a, b, c, d, u8::MAX]
}

/// A term's encoded bounds.
#[derive(Clone, Copy)]
pub struct Bounds<'a> {
    /// The impacts at the first ranks, and the steps down to those at the next ones.
    impacts: &'a [[u8; 4]],
    steps: &'a [u8],
    /// A byte per cell.
    pub maxima: &'a [u8],
    /// A cell is 2 to the power of this many ranges.
    pub shift: u32,
}

impl<'a> Bounds<'a> {
    /// Reads the bounds of a term with `df` postings in a segment of `document_count`.
    #[inline]
    pub fn parse(mut bytes: &'a [u8], df: u32, document_count: u32) -> Option<Self> {
        let (impact_count, step_count) = match *bytes.split_off_first()? {
            header @ HAS_STEPS.. => (1, header - HAS_STEPS),
            count => (count, 0),
        };
        let impacts = bytes.split_off(..usize::from(impact_count) * 4)?.as_chunks().0;
        let steps = bytes.split_off(..usize::from(step_count))?;
        let (shift, cell_count) = compute_cell_layout(df, document_count);
        (bytes.len() == cell_count).then_some(Self { impacts, steps, maxima: bytes, shift })
    }

    /// `(rank, impact)`, best first: at least `rank` live documents reach `impact`.
    #[inline]
    pub fn ranked(&self) -> impl Iterator<Item = (usize, f32)> + use<'a> {
        let stepped = self.steps.iter().scan(self.max_impact().to_bits(), |bits, &step_count| {
            *bits = bits.saturating_sub(u32::from(step_count) * STEP);
            Some(f32::from_bits(*bits))
        });
        let stored = self.impacts.iter().map(|impact| f32::from_le_bytes(*impact));
        RANKS.into_iter().zip(stored.chain(stepped))
    }

    /// The largest impact.
    #[inline]
    pub fn max_impact(&self) -> f32 {
        self.impacts.first().map_or(0.0, |impact| f32::from_le_bytes(*impact))
    }

    /// The bytes that [`write()`] gives for these bounds, whichever format they were read in.
    pub fn encode(&self) -> Vec<u8> {
        let mut bytes = Vec::new();
        write_ranked(self.ranked().map(|(_, impact)| impact), &mut bytes);
        bytes.extend(self.maxima);
        bytes
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ranked_impacts_are_close_lower_bounds_in_both_formats() {
        let impacts = [0.9f32, 0.9, 0.8991, 0.61, 0.33, 0.001, 0.0009];
        let mut bytes = Vec::new();
        write(&impacts, &impacts[..1], &mut bytes);
        let bounds = Bounds::parse(&bytes, 9, 9).unwrap();
        assert_eq!((bounds.max_impact(), bounds.ranked().count()), (0.9, 5));
        for ((_, actual), expected) in bounds.ranked().zip(impacts) {
            assert!(actual <= expected && actual > expected * 0.992, "{actual} {expected}");
        }
        let format_1 = [&[7], impacts.map(f32::to_le_bytes).as_flattened(), &[255]].concat();
        let format_1 = Bounds::parse(&format_1, 9, 9).unwrap();
        assert!(format_1.ranked().map(|(_, impact)| impact).eq(impacts));
        assert_eq!([format_1.encode(), bounds.encode()], [bytes.clone(), bytes.clone()]);
    }
}
