//! What a weighting needs beyond the postings: each document's factor, and each term's bounds.

mod factor_codes;

use std::{
    collections::HashMap,
    sync::{Arc, OnceLock, RwLock},
};

use tfidf_core::Result;
use tfidf_format::{
    bounds::{self, Bounds, GROUP, MIN_DF},
    container::Container,
    packed::Packed,
    prefetch,
    sections::weights::{BOUND_OFFSETS, BOUNDS, FACTORS, ORDINAL_STARTS, ORDINALS},
};
use tfidf_weight::{ImpactFunction, Weighting};

pub use self::factor_codes::FactorCodes;
use crate::{BlockMaxBuilder, TermPostings, map::cast_section};

/// One weighting, ready to score a snapshot.
pub struct Weights {
    /// The formula.
    pub weighting: Weighting,
    /// Its impact function.
    pub impact_function: ImpactFunction,
    /// What it derives from each segment.
    pub segments: Vec<Arc<SegmentWeights>>,
}

impl Weights {
    pub(crate) fn new(weighting: Weighting, segments: Vec<Arc<SegmentWeights>>) -> Arc<Self> {
        Arc::new(Self { weighting, impact_function: weighting.impact_function(), segments })
    }
}

/// What one weighting derives from one segment.
pub struct SegmentWeights {
    source: Source,
    factor_codes: OnceLock<FactorCodes>,
}

enum Source {
    File(Box<Container>),
    /// A weighting with no file computes a term's bounds when a query first uses the term.
    Memory {
        factors: Vec<f32>,
        bounds: RwLock<HashMap<u32, Arc<[u8]>>>,
    },
}

impl SegmentWeights {
    fn new(source: Source) -> Self {
        Self { source, factor_codes: OnceLock::new() }
    }

    pub(crate) fn stored(file: Container, document_count: u32) -> Result<Self> {
        if file.section(FACTORS).size()
            != u64::from(document_count).next_multiple_of(GROUP as u64) * 4
        {
            return Err(
                file.damaged(format!("the factors do not match document_count={document_count}"))
            );
        }
        Ok(Self::new(Source::File(Box::new(file))))
    }

    pub(crate) fn derived(factors: Vec<f32>) -> Self {
        Self::new(Source::Memory { factors, bounds: RwLock::default() })
    }

    pub(crate) fn file(&self) -> Option<&Container> {
        match &self.source {
            Source::File(file) => Some(file),
            Source::Memory { .. } => None,
        }
    }

    /// Each document's factor, padded to a whole [`GROUP`].
    #[inline]
    pub fn factors(&self) -> Result<&[f32]> {
        match &self.source {
            Source::File(file) => cast_section(file, FACTORS),
            Source::Memory { factors, .. } => Ok(factors),
        }
    }

    /// The one-byte approximations of the factors, which the first call derives.
    #[inline]
    pub fn factor_codes(&self, impact_function: &ImpactFunction) -> Result<&FactorCodes> {
        if let Some(codes) = self.factor_codes.get() {
            return Ok(codes);
        }
        // Derived outside the cell's lock, which a forked child could otherwise inherit.
        let codes = FactorCodes::new(self.factors()?, impact_function);
        Ok(self.factor_codes.get_or_init(|| codes))
    }

    /// Prefetches the offset of a term's bounds.
    #[inline]
    pub fn prefetch_bounds(&self, postings: &TermPostings<'_>) -> Result<()> {
        if let Some(file) = self.file().filter(|_| postings.df() >= MIN_DF) {
            Packed::new(file.section(BOUND_OFFSETS))?.prefetch(find_bounds_index(file, postings)?);
        }
        Ok(())
    }

    /// The bounds of a term of the same segment.
    pub fn bounds<'a>(
        &'a self,
        postings: &TermPostings<'a>,
        impact_function: &ImpactFunction,
    ) -> Result<TermBounds<'a>> {
        let compute = || -> Result<Arc<[u8]>> {
            let mut bytes = Vec::new();
            BlockMaxBuilder::default().compute_bounds(
                postings,
                impact_function,
                self.factors()?,
                &mut bytes,
            )?;
            Ok(bytes.into())
        };
        let bytes = match &self.source {
            _ if postings.df() < MIN_DF => {
                let (factors, mut max_impact) = (self.factors()?, 0.0f32);
                postings.read(|docs, counts| {
                    for (&doc, &count) in docs.iter().zip(counts) {
                        max_impact =
                            max_impact.max(impact_function.impact(count, factors[doc as usize]));
                    }
                })?;
                Bytes::Short(bounds::encode_short_list(max_impact))
            }
            Source::File(file) => {
                let span = Packed::new(file.section(BOUND_OFFSETS))?
                    .span(find_bounds_index(file, postings)?)?;
                let bytes = file.section(BOUNDS).get(span)?;
                prefetch(bytes, 0, bytes.len().min(256) + 64);
                Bytes::Stored(bytes)
            }
            Source::Memory { bounds, .. } => {
                // Never blocks: a child process could inherit the lock from a thread of its parent.
                let cached =
                    bounds.try_read().ok().and_then(|map| map.get(&postings.ordinal()).cloned());
                let bytes = cached.clone().map_or_else(compute, Ok)?;
                if cached.is_none()
                    && let Ok(mut map) = bounds.try_write()
                {
                    map.insert(postings.ordinal(), Arc::clone(&bytes));
                }
                Bytes::Computed(bytes)
            }
        };
        let file = self.file().unwrap_or(postings.lexicon.file());
        Ok(TermBounds {
            bytes,
            file,
            df: postings.df(),
            document_count: postings.lexicon.document_count(),
        })
    }
}

/// A term's index among those whose bounds are in a file.
#[inline]
fn find_bounds_index(file: &Container, postings: &TermPostings<'_>) -> Result<u64> {
    let missing_error =
        || file.damaged(format!("term ordinal {} has no bounds", postings.ordinal()));
    let starts =
        cast_section::<u32>(file, ORDINAL_STARTS)?.get(postings.ordinal() as usize / 256..);
    let &[start, end] = starts.and_then(|starts| starts.first_chunk()).ok_or_else(missing_error)?;
    let low_bytes = file.section(ORDINALS).get(start.into()..end.into())?;
    let index =
        low_bytes.binary_search(&(postings.ordinal() as u8)).map_err(|_| missing_error())?;
    Ok(u64::from(start) + index as u64)
}

/// A term's encoded bounds, borrowed or owned.
pub struct TermBounds<'a> {
    bytes: Bytes<'a>,
    file: &'a Container,
    df: u32,
    document_count: u32,
}

enum Bytes<'a> {
    Stored(&'a [u8]),
    Computed(Arc<[u8]>),
    Short([u8; 6]),
}

impl TermBounds<'_> {
    fn bytes(&self) -> &[u8] {
        match &self.bytes {
            Bytes::Stored(bytes) => bytes,
            Bytes::Computed(bytes) => bytes,
            Bytes::Short(bytes) => bytes,
        }
    }

    /// The bounds.
    #[inline]
    pub fn get(&self) -> Result<Bounds<'_>> {
        Bounds::parse(self.bytes(), self.df, self.document_count).ok_or_else(|| {
            self.file.damaged(format!("the bounds of a term with df={} are malformed", self.df))
        })
    }
}
