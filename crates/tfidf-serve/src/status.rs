//! The endpoints that describe the server. They never wait for a search thread.

use std::{sync::Arc, thread};

use axum::{extract::State, http::header, response::IntoResponse};
use serde::Serialize;
use tokio::sync::oneshot;
use utoipa::ToSchema;

use crate::{
    description::IndexDescription,
    error::{HttpError, Json},
    metrics,
    state::AppState,
};

/// The index and the server's limit.
#[derive(Serialize, ToSchema)]
pub struct InfoResponse {
    #[serde(flatten)]
    index: IndexDescription,
    /// Whether a later commit exists that cannot be served.
    stale: bool,
    /// The maximum of `k + offset`.
    max_k: usize,
}

/// The server's health.
#[derive(Serialize, ToSchema)]
pub struct HealthResponse {
    /// Always `ok`.
    status: &'static str,
    /// Whether a later commit exists that cannot be served.
    stale: bool,
}

pub async fn get_info(State(app): State<Arc<AppState>>) -> Result<Json, HttpError> {
    let state = app.reloader.get_state();
    let describe_index = async || {
        let (loaded, (sender, receiver)) = (Arc::clone(&state.loaded), oneshot::channel());
        let task =
            move || drop(sender.send(IndexDescription::compute(&loaded.index, &loaded.weightings)));
        thread::Builder::new().name("info".into()).spawn(task).map_err(HttpError::internal)?;
        receiver.await.map_err(HttpError::internal)?.map_err(HttpError::from)
    };
    let index = state.loaded.description.get_or_try_init(describe_index).await?.clone();
    Json::serialize(&InfoResponse { index, stale: state.is_stale, max_k: app.options.max_k })
}

/// A stale server is healthy, so that one damaged commit does not disable every replica.
pub async fn get_health(State(app): State<Arc<AppState>>) -> Result<Json, HttpError> {
    Json::serialize(&HealthResponse { status: "ok", stale: app.reloader.get_state().is_stale })
}

pub async fn get_metrics(State(app): State<Arc<AppState>>) -> Result<impl IntoResponse, HttpError> {
    let body = app.metrics.encode(&app.reloader.get_state(), &app.budgets);
    Ok(([(header::CONTENT_TYPE, metrics::CONTENT_TYPE)], body.map_err(HttpError::internal)?))
}
