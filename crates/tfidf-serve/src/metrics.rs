//! Prometheus metrics.

use std::{fmt, time::Duration};

use prometheus_client::{
    encoding::{EncodeLabelSet, text},
    metrics::{
        counter::{ConstCounter, Counter},
        family::Family,
        gauge::ConstGauge,
        histogram::Histogram,
        info::Info,
    },
    registry::Registry,
};

use crate::{budgets::Budgets, reload::ReloadState};

pub const CONTENT_TYPE: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

/// The upper bounds of the latency histogram's buckets, in seconds.
const BUCKETS: [f64; 14] =
    [1e-4, 2.5e-4, 5e-4, 1e-3, 2.5e-3, 5e-3, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 5.0];

#[derive(Clone, Debug, PartialEq, Eq, Hash, EncodeLabelSet)]
struct RequestLabels {
    endpoint: &'static str,
    status: u16,
}

type EndpointLabel = [(&'static str, &'static str); 1];

/// Labels come from the fixed list of endpoints, so no client can add a time series.
pub struct Metrics {
    requests: Family<RequestLabels, Counter>,
    latencies: Family<EndpointLabel, Histogram, fn() -> Histogram>,
    pub dropped_log_entries: Counter,
}

impl Metrics {
    pub fn new() -> Self {
        Self {
            requests: Family::default(),
            latencies: Family::new_with_constructor(|| Histogram::new(BUCKETS)),
            dropped_log_entries: Counter::default(),
        }
    }

    pub fn record_request(&self, endpoint: &'static str, status: u16, latency: Duration) {
        self.requests.get_or_create(&RequestLabels { endpoint, status }).inc();
        self.latencies.get_or_create(&[("endpoint", endpoint)]).observe(latency.as_secs_f64());
    }

    /// Encodes the request metrics, with the current values of `state` and `budgets`.
    pub fn encode(&self, state: &ReloadState, budgets: &Budgets) -> Result<String, fmt::Error> {
        let (index, mut registry) = (&state.loaded.index, Registry::with_prefix("tfidf"));
        registry.register("requests", "Responses sent", self.requests.clone());
        registry.register("request_seconds", "Request latency", self.latencies.clone());
        registry.register("swaps", "New commits swapped in", ConstCounter::new(state.swap_count));
        let dropped = self.dropped_log_entries.clone();
        registry.register("access_log_dropped", "Lines that the access log dropped", dropped);
        for (name, help, value) in [
            ("admitted", "Searches running or waiting", budgets.request_slots.get_reserved()),
            ("pending_bytes", "Large responses not yet sent", budgets.pending_bytes.get_reserved()),
            ("documents", "Live documents served", index.documents()),
            ("index_bytes", "Size of the commit served", index.size_bytes()),
            ("stale", "1 if the latest commit cannot be served", state.is_stale.into()),
        ] {
            registry.register(name, help, ConstGauge::new(value));
        }
        let labels = [
            ("version", env!("CARGO_PKG_VERSION").to_owned()),
            ("generation", index.generation().to_string()),
            ("label", index.label().unwrap_or_default().to_owned()),
        ];
        registry.register("build", "The program and the commit served", Info::new(labels));
        let mut body = String::new();
        text::encode(&mut body, &registry)?;
        Ok(body)
    }
}
