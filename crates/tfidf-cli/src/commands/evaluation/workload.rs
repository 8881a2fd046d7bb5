//! A file of queries against an index, searched on several threads.

use std::borrow::Cow;
use std::collections::{BTreeSet, HashSet};
use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::Args;
use tfidf_eval::{Topic, read_topics};
use tfidf_index::{Hit, Index, Query, SearchRequest, parallel};

use crate::flags::{EncodingArgs, IndexArgs, SearchArgs};
use crate::output::{format_count, print_diagnostic};

/// A query can take microseconds, which is too little for a job of its own.
const MAX_TOPICS_PER_JOB: usize = 8;

#[derive(Args)]
pub struct WorkloadArgs {
    #[command(flatten)]
    index: IndexArgs,
    /// Lines of id<TAB>text, JSON, CSV, or TREC or XML topics; - is standard input
    queries: PathBuf,
    #[command(flatten)]
    decoding: EncodingArgs,
    #[command(flatten)]
    pub search: SearchArgs,
}

impl WorkloadArgs {
    pub fn open(&self) -> Result<(Index, Vec<Topic>)> {
        Ok((self.index.open()?, read_topics(&self.queries, self.decoding.encoding)?))
    }
}

pub struct Workload {
    pub index: Index,
    pub topics: Vec<Topic>,
    thread_count: usize,
    /// The ids of the topics that are also documents. Such a document is not its own hit.
    indexed_topics: HashSet<String>,
}

impl Workload {
    pub fn new(index: Index, topics: Vec<Topic>, thread_count: usize) -> Result<Self> {
        let mut indexed_topics = HashSet::new();
        for topic in &topics {
            indexed_topics.extend(is_indexed(&index, topic)?.then(|| topic.id.clone()));
        }
        if !indexed_topics.is_empty() {
            print_diagnostic(format_args!(
                "note: a query with the id and text of a document is left out of its own hits ({})",
                format_count(indexed_topics.len() as u64, "such document"),
            ));
        }
        Ok(Self { index: index.with_threads(thread_count), topics, thread_count, indexed_topics })
    }

    /// Searches for every topic on all threads. `process` appends the results of the topic with an
    /// index to a buffer, and `consume` receives the buffers in the order of the topics.
    pub fn search_topics<Buffer: Default + Send>(
        &self,
        request: &SearchRequest,
        process: impl Fn(usize, &[Hit<'_>], &mut Buffer) -> Result<()> + Sync,
        consume: impl FnMut(Buffer) -> Result<()> + Send,
    ) -> Result<()> {
        self.index.prepare(request.weighting.unwrap_or(self.index.weighting()))?;
        let topic_count = self.topics.len();
        let job_len = (topic_count / (4 * self.thread_count)).clamp(1, MAX_TOPICS_PER_JOB);
        let run_job = |(): &mut (), first: usize| {
            let mut buffer = Buffer::default();
            for (index, topic) in self.topics.iter().enumerate().skip(first).take(job_len) {
                let mut request = Cow::Borrowed(request);
                if self.indexed_topics.contains(&topic.id) {
                    request.to_mut().exclude.push(topic.id.clone());
                }
                let hits = self.index.search(&Query::text(&topic.text).with_options(&request));
                process(
                    index,
                    &hits.with_context(|| format!("query {:?}", topic.id))?,
                    &mut buffer,
                )?;
            }
            Ok(buffer)
        };
        let jobs = (0..topic_count).step_by(job_len);
        parallel::map_ordered(&mut vec![(); self.thread_count], jobs, run_job, consume)
    }
}

/// Whether a document has the id and the text of `topic`, as in BEIR's ArguAna and Quora.
fn is_indexed(index: &Index, topic: &Topic) -> Result<bool> {
    let Some(doc) = index.find(&topic.id)? else { return Ok(false) };
    if let Some(text) = index.document(doc)?.text {
        // The stored text may begin with a title.
        let title = text.trim_end().strip_suffix(topic.text.trim());
        return Ok(title.is_some_and(|title| {
            title.trim().is_empty() || title.trim_end_matches(' ').ends_with('\n')
        }));
    }
    // Without stored text, the terms are compared. The first test is much the cheaper.
    if index.scores(&Query::text(&topic.text).all_terms(true), &[doc])? == [0.0] {
        return Ok(false);
    }
    let document_terms = index.vector(doc, index.weighting())?.into_iter().map(|(term, _)| term);
    Ok(BTreeSet::from_iter(document_terms)
        == BTreeSet::from_iter(index.analyzer().terms(&topic.text)))
}
