//! Merges adjacent segments, or a build's runs, into one. Documents keep their order.

mod words;

use std::{ops::Range, sync::Arc};

use tfidf_core::{Bitmap, FieldType, Result, parallel};
use tfidf_format::{
    dictionary::{TermMerger, TermSource},
    manifest::SegmentEntry,
    packed::Packed,
    positions::PositionEncoder,
    sections::segment::POSITION_OFFSETS,
};
use tfidf_read::{Lexicon, PositionCursor, SegmentReader, TermPostings, TransientMap};

use self::words::{Words, open_words, read_live_words};
use crate::{
    context::Context,
    lexicon::{self, Output, Sources, TermTotals},
    posting_sink::PostingSink,
    records::{RecordWriter, Records, TextSummary},
};

/// One job copies the records of about this many bytes of a segment's file.
const JOB_BYTES: u64 = 1 << 20;
/// A run's pages are released after a term that has more bytes in it.
const MAX_RESIDENT_TERM_BYTES: u64 = 256 << 10;
/// The rank of a deleted document.
const DELETED: u32 = u32::MAX;

/// Writes the live documents of `segments` as one segment.
pub fn segments(segments: &[Arc<SegmentReader>], context: &Context) -> Result<SegmentEntry> {
    let live = segments.iter().map(|segment| segment.live()).collect::<Result<Vec<_>>>()?;
    let jobs = segments.iter().zip(&live).flat_map(|(segment, live)| {
        split_into_jobs(segment).map(move |docs| (&**segment, live, docs))
    });
    let mut writer = RecordWriter::new(&context.directory)?;
    parallel::map_ordered(
        &mut vec![(); context.threads],
        jobs,
        |_, (segment, live, docs)| read_live_records(segment, live, docs, context),
        |records| writer.append(records),
    )?;

    let inputs = segments.iter().zip(&live).map(|(segment, live)| {
        (segment.lexicon(), segment.entry().deletions.is_some().then_some(live))
    });
    let words = segments.iter().zip(&live).map(|(s, live)| read_live_words(s, live, context));
    // A format 1 segment has no words, and a partial list would be mistaken for a complete one.
    let words: Option<Vec<_>> = words.collect::<Result<_>>()?;
    let totals =
        merge_lexicons(inputs, Vec::new(), words.as_deref(), writer.lexicon_output(), context)?;
    Ok(writer.finish(totals, context)?.entry)
}

/// Writes a build's consecutive runs as one lexicon.
pub fn merge_runs(
    runs: &[(Lexicon, TransientMap)],
    output: Output<'_>,
    context: &Context,
) -> Result<TermTotals> {
    let words = runs.iter().map(|(run, _)| open_words(run.file()));
    let words: Option<Vec<_>> = words.collect::<Result<_>>()?;
    let maps = runs.iter().map(|(_, map)| map).collect();
    merge_lexicons(runs.iter().map(|(run, _)| (run, None)), maps, words.as_deref(), output, context)
}

fn split_into_jobs(segment: &SegmentReader) -> impl Iterator<Item = Range<u32>> + use<> {
    let (document_count, size) = (segment.document_count(), segment.lexicon().file().size());
    let step = (u64::from(document_count) * JOB_BYTES / size).clamp(1, 1 << 16) as u32;
    let firsts = (0..document_count).step_by(step as usize);
    firsts.map(move |first| first..document_count.min(first + step))
}

fn read_live_records(
    segment: &SegmentReader,
    live: &Bitmap,
    docs: Range<u32>,
    context: &Context,
) -> Result<Records> {
    context.directory.cancellation().check()?;
    let (lengths, layout) = (segment.lengths()?, segment.text_layout()?);
    let mut typed_fields = Vec::new();
    for (field, _) in context.schema.value_fields() {
        if field.field_type != FieldType::Keyword {
            typed_fields.push((field, segment.doc_values(field)?));
        }
    }
    let (mut ids, mut id_ranges) = (Vec::new(), Vec::new());
    segment.read_ids(docs.clone(), |doc, id| {
        if live.contains(doc) {
            id_ranges.push((doc, ids.len()..ids.len() + id.len()));
            ids.extend_from_slice(id);
        }
    })?;

    let (mut records, mut sort_keys) = (Records::new(&context.directory), Vec::new());
    let mut summary = TextSummary::default();
    for (doc, id) in id_ranges {
        sort_keys.clear();
        for (field, values) in &typed_fields {
            for ordinal in values.doc_ordinals(doc) {
                sort_keys.push((*field, values.sort_key(ordinal)?));
            }
        }
        summary.length = lengths.get(doc.into())?;
        summary.primary_field = layout.primary_field(doc)?;
        layout.value_boundaries(doc, &mut summary.boundaries)?;
        records.push(&ids[id], &summary, &sort_keys);
    }
    if context.schema.stores_records() {
        segment.read_records(docs, |doc, record| {
            if live.contains(doc) {
                records.stored.push(record);
            }
        })?;
    }
    Ok(records)
}

/// Writes the terms of consecutive lexicons as one. Of each, it keeps the given documents, or all.
fn merge_lexicons<'a>(
    inputs: impl Iterator<Item = (&'a Lexicon, Option<&'a Bitmap>)>,
    maps: Vec<&'a TransientMap>,
    words: Option<&[Words<'_>]>,
    output: Output<'_>,
    context: &Context,
) -> Result<TermTotals> {
    let mut merged = Concatenation { inputs: Vec::new(), maps, document_count: 0 };
    let mut dictionaries = Vec::new();
    for (lexicon, live) in inputs {
        let ranks = live.map(|live| {
            let mut ranks = vec![DELETED; lexicon.document_count() as usize];
            live.docs().zip(0..).for_each(|(doc, rank)| ranks[doc as usize] = rank);
            ranks
        });
        merged.inputs.push(Input { lexicon, first_doc: merged.document_count, ranks });
        merged.document_count += live.map_or(lexicon.document_count(), Bitmap::count);
        dictionaries.push(lexicon.dictionary()?);
    }
    let terms = TermMerger::new(dictionaries.iter().map(fst::Map::stream));
    let words = words.map(|words| TermMerger::new(words.iter().map(fst::Map::stream)));
    lexicon::write(output, terms, words, &merged, context)
}

struct Input<'a> {
    lexicon: &'a Lexicon,
    /// The new number of the first live document.
    first_doc: u32,
    /// Each document's rank among the live ones, or [`DELETED`]; `None` if all are live.
    ranks: Option<Vec<u32>>,
}

impl Input<'_> {
    #[inline]
    fn get_rank(&self, doc: u32) -> u32 {
        self.ranks.as_ref().map_or(doc, |ranks| ranks[doc as usize])
    }

    /// The bytes of the positions of the term with this ordinal, if it has any. In long documents
    /// they far exceed those of its postings.
    fn get_positions_size(&self, ordinal: u64) -> Option<u64> {
        let offsets = Packed::new(self.lexicon.file().find_section(POSITION_OFFSETS)?).ok()?;
        if ordinal + 1 >= offsets.count() {
            return None;
        }
        let span = offsets.span(ordinal).ok()?;
        span.end.checked_sub(span.start)
    }

    /// Copies the positions of the live documents of a term to `encoder`.
    fn copy_positions(
        &self,
        postings: &TermPostings<'_>,
        encoder: &mut PositionEncoder,
    ) -> Result<()> {
        let cursor = PositionCursor::new(postings)?;
        let (mut buffer, mut no_limit) = (Vec::new(), usize::MAX);
        if self.ranks.is_none() {
            return cursor
                .read_all(&mut buffer, |marked| _ = encoder.extend(marked, &mut no_limit));
        }
        let mut is_live = Vec::with_capacity(postings.df() as usize);
        postings
            .read(|docs, _| is_live.extend(docs.iter().map(|&d| self.get_rank(d) != DELETED)))?;
        let mut is_live = is_live.into_iter();
        cursor.read_all(&mut buffer, |marked| {
            for posting in marked.chunk_by(|_, next| next & 1 == 0) {
                if is_live.next() == Some(true) {
                    encoder.extend(posting, &mut no_limit);
                }
            }
        })
    }
}

struct Concatenation<'a> {
    inputs: Vec<Input<'a>>,
    /// The map of each input, if they are runs, which nothing else reads.
    maps: Vec<&'a TransientMap>,
    document_count: u32,
}

impl Sources for Concatenation<'_> {
    fn document_count(&self) -> u32 {
        self.document_count
    }

    fn estimate_size(&self, source: TermSource) -> u64 {
        // `gather` reports any damage.
        let input = &self.inputs[source.source];
        input.lexicon.postings_size(source.value).unwrap_or(0)
            + input.get_positions_size(source.value).unwrap_or(0)
    }

    fn release_pages(&self) {
        self.maps.iter().for_each(|map| map.release_pages());
    }

    fn gather(
        &self,
        sources: &[TermSource],
        sink: &mut impl PostingSink,
        mut positions: Option<&mut PositionEncoder>,
    ) -> Result<()> {
        for source in sources {
            let input = &self.inputs[source.source];
            let postings = input.lexicon.postings(source.value)?;
            postings.read(|docs, counts| {
                let ranked = docs.iter().map(|&doc| input.get_rank(doc)).zip(counts);
                let live = ranked.filter(|&(rank, _)| rank != DELETED);
                sink.extend_postings(live.map(|(rank, &count)| (input.first_doc + rank, count)));
            })?;
            if let Some(encoder) = &mut positions {
                input.copy_positions(&postings, encoder)?;
            }
            if let Some(map) = self.maps.get(source.source)
                && self.estimate_size(*source) > MAX_RESIDENT_TERM_BYTES
            {
                map.release_pages();
            }
        }
        Ok(())
    }
}
