//! Writes what a weighting derives from a segment: its documents' factors and its terms' bounds.

use tfidf_core::{Result, parallel};
use tfidf_format::{
    bounds::MIN_DF,
    manifest::{FileKind, FileRef},
    sections::weights::{BOUND_OFFSETS, BOUNDS, FACTORS, ORDINAL_STARTS, ORDINALS},
};
use tfidf_read::{BlockMaxBuilder, SegmentReader, SegmentSet, norms};
use tfidf_weight::{ImpactFunction, Weighting};

use crate::context::Context;

/// The number of terms whose bounds one job computes.
const TERM_BATCH_SIZE: u32 = 2048;

/// Writes a file for each segment.
pub fn write(
    segment_set: &SegmentSet,
    weighting: Weighting,
    context: &Context,
) -> Result<Vec<FileRef>> {
    let cancellation = context.directory.cancellation();
    let factors = norms::derive_factors(segment_set, weighting, context.threads, cancellation)?;
    let impact_function = weighting.impact_function();
    let segments = segment_set.segments.iter().zip(factors);
    segments
        .map(|(segment, factors)| write_file(segment, &factors, &impact_function, context))
        .collect()
}

fn write_file(
    segment: &SegmentReader,
    factors: &[f32],
    impact_function: &ImpactFunction,
    context: &Context,
) -> Result<FileRef> {
    let mut file = context.directory.create_container(FileKind::Weights, FACTORS)?;
    file.write(bytemuck::cast_slice(factors))?;
    file.write_section(BOUNDS, &[])?;

    let term_count = segment.entry().term_count;
    let compute_batch = |builder: &mut BlockMaxBuilder, first: u32| {
        context.directory.cancellation().check()?;
        let (mut bounds, mut starts) = (Vec::new(), Vec::new());
        for ordinal in first..term_count.min(first.saturating_add(TERM_BATCH_SIZE)) {
            let postings = segment.lexicon().postings(ordinal.into())?;
            if postings.df() >= MIN_DF {
                starts.push((ordinal, bounds.len() as u64));
                builder.compute_bounds(&postings, impact_function, factors, &mut bounds)?;
            }
        }
        Ok((bounds, starts))
    };
    let (mut ordinals, mut offsets) =
        (context.directory.create_spool(), context.directory.create_packed_array());
    let (mut ordinal_starts, mut count) = (Vec::new(), 0u32);
    let append = |(bounds, starts): (Vec<u8>, Vec<(u32, u64)>)| {
        for (ordinal, start) in starts {
            ordinal_starts.resize(ordinal as usize / 256 + 1, count);
            count += 1;
            ordinals.push(&[ordinal as u8])?;
            offsets.push(file.position() + start)?;
        }
        file.write(&bounds)
    };
    let mut builders: Vec<_> = (0..context.threads).map(|_| BlockMaxBuilder::default()).collect();
    parallel::map_ordered(
        &mut builders,
        (0..term_count).step_by(TERM_BATCH_SIZE as usize),
        compute_batch,
        append,
    )?;

    offsets.push(file.position())?;
    file.write_packed_array(BOUND_OFFSETS, offsets)?;
    file.write_spool(ORDINALS, ordinals)?;
    ordinal_starts.resize((term_count as usize).div_ceil(256) + 1, count);
    file.write_section(ORDINAL_STARTS, bytemuck::cast_slice(&ordinal_starts))?;
    file.finish()
}
