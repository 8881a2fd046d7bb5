//! Chooses the segments that a commit merges.

use std::ops::Range;

use tfidf_format::manifest::SegmentEntry;

/// A segment merges with all later ones once they have this many times its documents. So eight of
/// one size become one, and a document is rewritten a logarithmic number of times.
const FAN_IN: u64 = 7;
/// Each segment adds a fixed cost to every search, so a tail of tiny segments merges sooner: as
/// soon as one of them is at most this many times as large as the later ones together.
const TAIL_GROWTH: u64 = 4;
/// Such a tail has at most this many documents,
const MAX_TAIL_DOCUMENTS: u64 = 4096;
/// and the index has at least this many times as many.
const MIN_INDEX_TO_TAIL_RATIO: u64 = 64;

/// The segments to merge next, if any. With `erase`, no segment may keep a deleted document.
pub fn find_merge(segments: &[SegmentEntry], erase: bool) -> Option<Range<usize>> {
    let mut later_count: u64 = segments.iter().map(|segment| u64::from(segment.live_count)).sum();
    let max_tail_count = MAX_TAIL_DOCUMENTS.min(later_count / MIN_INDEX_TO_TAIL_RATIO);
    let first_of_suffix = segments.iter().position(|segment| {
        let (count, is_in_tail) = (u64::from(segment.live_count), later_count <= max_tail_count);
        later_count -= count;
        count * FAN_IN <= later_count || is_in_tail && count <= later_count * TAIL_GROWTH
    });
    let needs_rewrite = |segment: &SegmentEntry| {
        segment.document_count - segment.live_count > if erase { 0 } else { segment.live_count }
    };
    (first_of_suffix.map(|first| first..segments.len()))
        .or_else(|| segments.iter().position(needs_rewrite).map(|index| index..index + 1))
}
