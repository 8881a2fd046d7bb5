//! Runs handlers on the search threads, within bounds on requests, bytes and time.

use std::{sync::Arc, time::Instant};

use axum::{
    Extension,
    body::Body,
    extract::Request,
    http::StatusCode,
    response::{IntoResponse, Response},
};
use bytes::Bytes;
use http_body_util::{BodyExt, LengthLimitError, Limited};
use hyper::body::Body as _;
use serde::Serialize;
use tfidf_index::{CancellationToken, Error::Deadline};
use tokio::{task::spawn_blocking, time::timeout_at};

use crate::{
    Options,
    access_log::LoggedQuery,
    error::{HttpError, Json},
    handlers::Context,
    parameters::Parameters,
    state::AppState,
};

/// An endpoint that runs on a search thread.
pub type Handler<T> = fn(Context, Parameters) -> Result<T, HttpError>;

/// Queues a request, and waits for its response until the deadline.
pub async fn run_handler<T: Serialize + 'static>(
    app: Arc<AppState>,
    handler: Handler<T>,
    request: Request,
) -> Result<Response, HttpError> {
    let deadline = Instant::now() + app.options.timeout;
    // Reserving the slot before reading the body bounds the memory of request bodies.
    let slot = app.budgets.request_slots.reserve(1, "its queue is full")?;
    let (head, body) = request.into_parts();
    let body = read_body(body, &app.options, deadline).await?;
    let task = spawn_blocking(move || {
        // The slot is released when the work ends, even if the client has already got a timeout.
        let _slot = slot;
        let cancellation = CancellationToken::NEVER.with_deadline(deadline);
        cancellation.check()?;
        let parameters = Parameters::parse(head.uri.query().unwrap_or_default(), &body)?;
        let logged_query = LoggedQuery::extract(&app.options, &parameters).map(Extension);
        let loaded = app.reloader.get_state().loaded;
        let context = Context { loaded: &loaded, options: &app.options, cancellation };
        let result = handler(context, parameters)
            .and_then(|response| app.budgets.reserve_body(Json::serialize(&response)?));
        Ok((logged_query, result).into_response())
    });
    timeout_at(deadline.into(), task).await.map_err(|_| Deadline)?.map_err(HttpError::internal)?
}

async fn read_body(body: Body, options: &Options, deadline: Instant) -> Result<Bytes, HttpError> {
    let Options { max_body, timeout, .. } = *options;
    let report_too_large = || {
        let message = format!("the body is over this server's limit of {max_body} bytes");
        HttpError::new(StatusCode::PAYLOAD_TOO_LARGE, message)
    };
    if body.size_hint().lower() > max_body as u64 {
        return Err(report_too_large());
    }
    match timeout_at(deadline.into(), Limited::new(body, max_body).collect()).await {
        Ok(Ok(body)) => Ok(body.to_bytes()),
        Ok(Err(error)) if error.is::<LengthLimitError>() => Err(report_too_large()),
        Ok(Err(error)) => Err(HttpError::bad_request(error)),
        Err(_) => {
            let message = format!("request body not received within timeout={timeout:?}");
            Err(HttpError::new(StatusCode::REQUEST_TIMEOUT, message))
        }
    }
}
