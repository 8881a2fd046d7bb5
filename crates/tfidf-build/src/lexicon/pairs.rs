//! Writes postings for the adjacent pairs of a segment's most frequent terms.
//!
//! Nearly every document is a candidate for a phrase such as "of the", which makes those the slowest
//! by far. The terms are known only once the lexicon is written, so likely ones are copied to a
//! temporary file, and the pairs are derived from their positions there.

use std::{cmp::Reverse, collections::BinaryHeap, mem, ops::Range};

use tfidf_core::{Result, iter_set_bits, parallel};
use tfidf_format::{block, list::ListEncoder, manifest::FileKind, postings, sections::segment::*};
use tfidf_read::{Cursor, Lexicon, PositionCursor, PositionLists};

use super::postings_writer::PostingsWriter;
use crate::{context::Context, directory::IndexDirectory, output::ContainerFileWriter};

/// A bit for each term whose pairs are stored.
type TermSet = u32;
const MAX_TERMS: usize = TermSet::BITS as usize;
/// The pairs of a term with fewer postings are cheap to find in its positions.
const MIN_DF: u32 = 256;
/// The same holds for a term in fewer than one out of this many documents.
const MAX_DOCS_PER_POSTING: u32 = 16;
/// A window ends with the first document that brings its total length to this.
const WINDOW_LENGTH: u64 = 32 << 10;

/// Collects a segment's documents and then its terms.
#[derive(Default)]
pub struct PairWriter {
    document_count: u32,
    /// The first document of each window: the documents that are processed together.
    window_starts: Vec<u32>,
    /// The length that the last window can still take.
    window_capacity: u64,
    /// The df and the index among the copies of the most frequent terms so far.
    terms: BinaryHeap<Reverse<(u32, usize)>>,
    copies: Option<TermCopies>,
}

impl PairWriter {
    #[inline]
    pub fn push_document(&mut self, length: u64) {
        if self.window_capacity == 0 {
            self.window_starts.push(self.document_count);
            self.window_capacity = WINDOW_LENGTH;
        }
        self.window_capacity = self.window_capacity.saturating_sub(length);
        self.document_count += 1;
    }

    /// Whether a term with this `df` is among the most frequent so far.
    #[inline]
    pub fn accepts_term(&self, df: u32) -> bool {
        df >= MIN_DF.max(self.document_count / MAX_DOCS_PER_POSTING)
            && (self.terms.len() < MAX_TERMS || self.terms.peek() > Some(&Reverse((df, 0))))
    }

    /// Adds an accepted term, given its encoded postings and positions. Ordinals must ascend.
    pub fn push_term(
        &mut self,
        ordinal: u32,
        df: u32,
        [postings, positions]: [&[u8]; 2],
        directory: &IndexDirectory,
    ) -> Result<()> {
        let copies = match &mut self.copies {
            Some(copies) => copies,
            none => none.insert(TermCopies::new(directory)?),
        };
        self.terms.push(Reverse((df, copies.ordinals.len())));
        if self.terms.len() > MAX_TERMS {
            self.terms.pop();
        }
        copies.ordinals.push(ordinal);
        copies.postings.push(&mut copies.file, postings, Some(positions))
    }

    /// Writes the sections of the pairs, if any term is frequent enough.
    pub fn finish(self, file: &mut ContainerFileWriter, context: &Context) -> Result<()> {
        let Self { document_count, mut window_starts, terms, copies, .. } = self;
        let Some(TermCopies { file: mut copy, postings, ordinals }) = copies else { return Ok(()) };
        postings.finish(&mut copy)?;
        let copy = tfidf_read::open_file(context.directory.path(), &copy.finish()?)?;
        let lexicon = Lexicon::new(copy, document_count);
        let mut terms: Vec<_> = terms.into_iter().map(|Reverse((_, index))| index).collect();
        terms.sort_unstable();

        let finders = (0..context.threads).map(|_| PairFinder::new(&lexicon, &terms));
        let mut encoders: Vec<_> =
            (0..terms.len().pow(2)).map(|_| ListEncoder::default()).collect();
        window_starts.push(document_count);
        parallel::map_ordered(
            &mut finders.collect::<Result<Vec<_>>>()?,
            window_starts.windows(2),
            |finder, bounds| {
                context.directory.cancellation().check()?;
                finder.find_pairs(bounds[0]..bounds[1])
            },
            |pairs| {
                pairs.into_iter().for_each(|(pair, doc)| encoders[pair as usize].push(doc, 1));
                Ok(())
            },
        )?;

        let (mut offsets, mut bytes) = (context.directory.create_packed_array(), Vec::new());
        file.write_section(PAIR_POSTINGS, &[])?;
        for mut encoder in encoders {
            offsets.push(file.position())?;
            if encoder.count() > 0 {
                bytes.clear();
                postings::write(&mut encoder, document_count, &mut bytes);
                file.write(&bytes)?;
            }
        }
        offsets.push(file.position())?;
        file.write(&[0; block::PADDING])?;
        file.write_packed_array(PAIR_OFFSETS, offsets)?;
        let ordinals = terms.iter().map(|&index| Ok(ordinals[index].into()));
        file.write_packed(PAIR_TERMS, terms.len() as u64, u32::MAX.into(), ordinals)
    }
}

/// A temporary lexicon with no dictionary, of the terms that were accepted.
struct TermCopies {
    file: ContainerFileWriter,
    postings: PostingsWriter,
    /// Each term's ordinal in the segment.
    ordinals: Vec<u32>,
}

impl TermCopies {
    fn new(directory: &IndexDirectory) -> Result<Self> {
        let file = directory.create_container(FileKind::Temporary, POSTINGS)?;
        Ok(Self { file, postings: PostingsWriter::new(directory, true), ordinals: Vec::new() })
    }
}

/// One thread's state.
struct PairFinder<'a> {
    terms: Vec<TermReader<'a>>,
    /// Where the positions of each document of the window start in `slots`.
    doc_starts: Vec<usize>,
    /// The terms at each position.
    slots: Vec<TermSet>,
}

/// A term's cursors, and its documents and positions in the current window.
struct TermReader<'a> {
    postings: Cursor<'a>,
    positions: PositionCursor<'a>,
    docs: Vec<u32>,
    lists: PositionLists,
}

impl<'a> PairFinder<'a> {
    fn new(lexicon: &'a Lexicon, ordinals: &[usize]) -> Result<Self> {
        let open = |&ordinal: &usize| {
            let postings = lexicon.postings(ordinal as u64)?;
            let (positions, (docs, lists)) = (PositionCursor::new(&postings)?, Default::default());
            Ok(TermReader { postings: postings.cursor(), positions, docs, lists })
        };
        let terms = ordinals.iter().map(open).collect::<Result<_>>()?;
        Ok(Self { terms, doc_starts: Vec::new(), slots: Vec::new() })
    }

    /// Each `(pair, document)` in `window`. A pair's documents ascend.
    fn find_pairs(&mut self, window: Range<u32>) -> Result<Vec<(u32, u32)>> {
        let Self { terms, doc_starts, slots } = self;
        doc_starts.clear();
        doc_starts.resize(window.len(), 0);
        for TermReader { postings, positions, docs, lists } in &mut *terms {
            docs.clear();
            postings.read(window.clone(), |block, _| docs.extend_from_slice(block))?;
            positions.read(docs, lists)?;
            for (doc, list) in docs.iter().zip(lists.iter()) {
                // An empty slot follows the last position, and separates the documents.
                let slot_count = &mut doc_starts[(doc - window.start) as usize];
                *slot_count = list.last().map_or(0, |&last| last as usize + 2).max(*slot_count);
            }
        }
        let slot_count = doc_starts.iter_mut().fold(0, |sum, count| sum + mem::replace(count, sum));
        slots.clear();
        slots.resize(slot_count, 0);

        let get_start = |doc: u32| doc_starts[(doc - window.start) as usize];
        for (index, term) in terms.iter().enumerate() {
            for (&doc, list) in term.docs.iter().zip(term.lists.iter()) {
                let slots = &mut slots[get_start(doc)..];
                list.iter().for_each(|&position| slots[position as usize] |= 1 << index);
            }
        }
        let mut pairs = Vec::new();
        for (first, term) in terms.iter().enumerate() {
            for (&doc, list) in term.docs.iter().zip(term.lists.iter()) {
                let next_slots = &slots[get_start(doc) + 1..];
                let successors = list.iter().fold(0, |set, &p| set | next_slots[p as usize]);
                for second in iter_set_bits(successors.into()) {
                    pairs.push(((first * terms.len() + second) as u32, doc));
                }
            }
        }
        Ok(pairs)
    }
}
