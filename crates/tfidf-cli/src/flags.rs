//! The groups of flags that several commands share.

mod analysis;
mod input;
mod search;

use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use clap::Args;
use tfidf_index::{Index, IndexBuilder, Weighting, parallel};

pub use self::{analysis::*, input::*, search::*};

/// The index to read, with any further shards.
#[derive(Args)]
pub struct IndexArgs {
    /// The directory of the index
    index: PathBuf,
    /// Another index to read with it, as one (repeatable)
    #[arg(long = "shard", value_name = "INDEX")]
    shards: Vec<PathBuf>,
}

impl IndexArgs {
    pub fn open(&self) -> Result<Index> {
        Ok(Index::open_shards(std::iter::once(&self.index).chain(&self.shards))?)
    }
}

#[derive(Args)]
pub struct WeightingArgs {
    /// tfidf, sklearn, classic, relative, pivoted or bm25, with any parameters, as in bm25:k1=0.9
    /// [default: the first that the index was built with]
    #[arg(long, value_name = "W")]
    pub weighting: Option<Weighting>,
}

impl WeightingArgs {
    pub fn resolve_weighting(&self, index: &Index) -> Weighting {
        self.weighting.unwrap_or_else(|| index.weighting())
    }
}

#[derive(Args)]
pub struct ThreadArgs {
    /// The maximum number of threads [default: one per core]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..))]
    threads: Option<u16>,
}

impl ThreadArgs {
    pub fn get_thread_count(&self) -> usize {
        self.threads.map_or_else(parallel::get_cpu_count, usize::from)
    }
}

/// What a writer may use.
#[derive(Args)]
#[command(next_help_heading = "Resources")]
pub struct ResourceArgs {
    #[command(flatten)]
    pub threads: ThreadArgs,
    /// Memory for terms and postings, past which they spill to disk, as in 512M
    #[arg(long, value_name = "SIZE", default_value = "1G", value_parser = parse_size)]
    memory: usize,
}

impl ResourceArgs {
    pub fn create_builder(&self) -> IndexBuilder {
        IndexBuilder::new().threads(self.threads.get_thread_count()).memory(self.memory)
    }
}

/// A number that is not negative, and its unit in lower case.
fn parse_quantity(text: &str) -> Option<(f64, String)> {
    let (number, unit) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
    let number = number.trim().parse().ok().filter(|&number: &f64| number >= 0.0)?;
    Some((number, unit.trim().to_lowercase()))
}

pub fn parse_size(text: &str) -> Result<usize, &'static str> {
    let bytes = parse_quantity(text).and_then(|(number, unit)| {
        let prefix = unit.strip_suffix("ib").or(unit.strip_suffix('b')).unwrap_or(&unit);
        let power = ["", "k", "m", "g", "t"].iter().position(|&known| known == prefix)?;
        Some((number * 1024_f64.powi(power as i32)) as usize)
    });
    bytes.filter(|&bytes| bytes > 0).ok_or("expected a size, as in 512M or 2G")
}

pub fn parse_duration(text: &str) -> Result<Duration, &'static str> {
    let seconds = parse_quantity(text).and_then(|(number, unit)| match &*unit {
        "ms" => Some(number / 1000.0),
        "s" => Some(number),
        _ => None,
    });
    let time = seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    time.ok_or("expected a time with its unit, as in 50ms or 2s")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizes_and_durations_parse_with_their_units() {
        for text in ["1536M", "1.5g", "1.5 GB", "1.5GiB", "1610612736"] {
            assert_eq!(parse_size(text), Ok(3 << 29));
        }
        assert!(["", "0", "-1G", "1,5G", "G", "1X"].iter().all(|text| parse_size(text).is_err()));
        assert_eq!(
            [parse_duration("1500ms"), parse_duration("1.5 s")],
            [Ok(Duration::from_millis(1500)); 2]
        );
        assert!(["50", "-1s", "1m"].iter().all(|text| parse_duration(text).is_err()));
    }
}
