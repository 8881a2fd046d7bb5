//! The state that all requests share.

use crate::{Options, access_log::AccessLog, budgets::Budgets, metrics::Metrics, reload::Reloader};

pub struct AppState {
    pub options: Options,
    pub reloader: Reloader,
    pub budgets: Budgets,
    pub metrics: Metrics,
    pub access_log: Option<AccessLog>,
}
