//! Rewrites a segment's counts and lengths in memory, as other weights of its text fields give them.
//!
//! A cosine's norm is quadratic in the weights, so no stored factor serves them all. With the counts
//! themselves rewritten, norms, bounds and scores follow as they do for any segment.

use std::io::{self, Write};

use fst::{IntoStreamer, Streamer};
use tfidf_core::{CancellationToken, Error, Result, limits::DOCUMENT_TERMS, parallel};
use tfidf_format::{
    block::PADDING,
    container::{Container, Writer},
    list::ListEncoder,
    manifest::SegmentEntry,
    packed, postings,
    sections::segment::{LENGTHS, POSTING_OFFSETS, POSTINGS, TERMS},
};

use crate::SegmentReader;

/// The number of terms in one parallel job.
const TERM_BATCH: u32 = 4096;

/// The state of one thread.
struct Rewriter<'a> {
    segment: &'a SegmentReader,
    old_weights: &'a [u8],
    /// The index of each field whose weight changes, and the change.
    changes: &'a [(usize, i64)],
    /// What this thread's terms add to each document's length.
    length_changes: Vec<i64>,
    encoder: ListEncoder,
    docs: Vec<u32>,
    counts: Vec<i64>,
}

impl SegmentReader {
    /// This segment's text terms, lengths and deletions, with the same ordinals, under other weights.
    pub fn apply_text_weights(
        &self,
        old_weights: &[u8],
        new_weights: &[u8],
        thread_count: usize,
        cancellation: &CancellationToken,
    ) -> Result<Self> {
        let changes =
            old_weights.iter().zip(new_weights).map(|(&old, &new)| i64::from(new) - i64::from(old));
        let changes: Vec<_> = changes.enumerate().filter(|&(_, change)| change != 0).collect();
        let create_rewriter = |_| {
            let (encoder, docs, counts) = Default::default();
            Rewriter {
                segment: self,
                old_weights,
                changes: &changes,
                length_changes: vec![0; self.document_count() as usize],
                encoder,
                docs,
                counts,
            }
        };
        let mut rewriters: Vec<_> = (0..thread_count.max(1)).map(create_rewriter).collect();
        let path = self.file().path();
        let (mut writer, mut offsets) = (Writer::new(Vec::new(), POSTINGS), vec![0]);
        let batches = (0..self.entry.term_count).step_by(TERM_BATCH as usize);
        parallel::map_ordered(
            &mut rewriters,
            batches,
            |rewriter, first| rewriter.rewrite_batch(first, cancellation),
            |(bytes, ends)| {
                offsets.extend(ends.iter().map(|end| writer.position() + end));
                writer.write_all(&bytes).map_err(Error::io(path))
            },
        )?;

        let mut lengths: Vec<u64> = self.lengths()?.values()?.collect();
        for rewriter in &rewriters {
            lengths
                .iter_mut()
                .zip(&rewriter.length_changes)
                .for_each(|(length, &change)| *length = length.wrapping_add_signed(change));
        }
        DOCUMENT_TERMS.check(lengths.iter().copied().max().unwrap_or(0))?;
        let live_length = self.live()?.docs().map(|doc| lengths[doc as usize]).sum();
        let dictionary = self.file().section(TERMS).all()?;
        let finish = || -> io::Result<_> {
            writer.write_all(&[0; PADDING])?;
            writer.section(TERMS, dictionary)?;
            for (section, values) in [(POSTING_OFFSETS, offsets), (LENGTHS, lengths)] {
                writer.begin(section)?;
                packed::write(
                    &mut writer,
                    values.len() as u64,
                    values.iter().copied().max().unwrap_or(0),
                    values.into_iter().map(Ok),
                )?;
            }
            Ok(writer.finish()?.0)
        };
        let file = Container::new(finish().map_err(Error::io(path))?, path.to_owned())?;
        Self::new(file, self.deletions.clone(), &SegmentEntry { live_length, ..self.entry.clone() })
    }
}

impl Rewriter<'_> {
    /// The encoded postings of a batch of terms, and the offset at which each term's postings end.
    fn rewrite_batch(
        &mut self,
        first_ordinal: u32,
        cancellation: &CancellationToken,
    ) -> Result<(Vec<u8>, Vec<u64>)> {
        let (dictionary, mut bytes, mut ends) =
            (self.segment.lexicon().dictionary()?, Vec::new(), Vec::new());
        let mut terms =
            dictionary.range().ge(self.segment.term(first_ordinal.into())?).into_stream();
        while ends.len() < TERM_BATCH.min(self.segment.entry.term_count - first_ordinal) as usize
            && let Some((term, ordinal)) = terms.next()
        {
            cancellation.check()?;
            self.rewrite_term(term, ordinal)?;
            postings::write(&mut self.encoder, self.segment.document_count(), &mut bytes);
            ends.push(bytes.len() as u64);
        }
        Ok((bytes, ends))
    }

    /// Pushes a term's new postings to the encoder.
    fn rewrite_term(&mut self, term: &[u8], ordinal: u64) -> Result<()> {
        let Self { segment, length_changes, docs, counts, .. } = self;
        docs.clear();
        counts.clear();
        segment.lexicon().postings(ordinal)?.read(|block_docs, block_counts| {
            docs.extend_from_slice(block_docs);
            counts.extend(block_counts.iter().copied().map(i64::from));
        })?;
        for &(field, change) in self.changes {
            let Some(mut cursor) = segment.field_cursor(field, term, self.old_weights)? else {
                continue;
            };
            let mut postings = docs.iter().zip(&mut *counts);
            cursor.read(0..segment.document_count(), |field_docs, field_counts| {
                for (field_doc, &field_count) in field_docs.iter().zip(field_counts) {
                    if let Some((&doc, count)) = postings.find(|(doc, _)| *doc == field_doc) {
                        *count += change * i64::from(field_count);
                        length_changes[doc as usize] += change * i64::from(field_count);
                    }
                }
            })?;
        }
        self.encoder.extend(
            docs.iter()
                .zip(&*counts)
                .map(|(&doc, &count)| (doc, count.clamp(1, u32::MAX.into()) as u32)),
        );
        Ok(())
    }
}
