//! Start-up errors, and the error responses of requests.

use std::{fmt::Display, io, net::SocketAddr, path::PathBuf};

use axum::{
    body::Body,
    http::{HeaderValue, StatusCode, header},
    response::{IntoResponse, Response},
};
use serde::Serialize;
use tfidf_index::{Index, IndexError};
use utoipa::ToSchema;

use crate::print_diagnostic;

/// A message may quote a parameter of any length. A longer message loses its middle.
const MAX_MESSAGE_BYTES: usize = 1024;

/// Why a server could not start.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The index could not be opened, or is damaged.
    #[error(transparent)]
    Index(#[from] tfidf_index::Error),
    /// The address is not loopback, and neither `token` nor `public` is set.
    #[error(
        "other machines can reach {0}; give --token-file to require a token, \
         or --public to let anyone read the index"
    )]
    Exposed(SocketAddr),
    /// A token cannot be sent in a header.
    #[error("a token must be one word of printable ASCII, such as `openssl rand -hex 32` prints")]
    InvalidToken,
    /// The metrics token would authorize every endpoint.
    #[error("--metrics-token-file and --token-file contain the same token; generate another")]
    EqualTokens,
    /// More weightings would be derived than the index caches.
    #[error(
        "{0} weightings would be derived in memory, and the limit is {maximum}; \
         name fewer, or build the index with them and have any shards adopt their statistics",
        maximum = Index::DERIVED_KEPT
    )]
    TooManyWeightings(usize),
    /// The address could not be bound.
    #[error("cannot listen on {0}: {1}; choose another address with --listen")]
    Listen(SocketAddr, io::Error),
    /// The access log could not be opened.
    #[error("cannot open the access log {path}: {1}", path = .0.display())]
    AccessLog(PathBuf, io::Error),
    /// Threads or signal handlers could not be created.
    #[error("cannot start the server: {0}")]
    Start(#[from] io::Error),
}

/// The body of every response with a 4xx or 5xx status.
#[derive(Debug, Serialize, ToSchema)]
#[schema(as = Error)]
pub(crate) struct HttpError {
    #[serde(skip)]
    status: StatusCode,
    /// The cause, and its remedy.
    error: String,
}

impl HttpError {
    pub fn new(status: StatusCode, message: impl Display) -> Self {
        let mut error = message.to_string();
        if error.len() > MAX_MESSAGE_BYTES {
            let find_boundary = |offset| (offset..).find(|&offset| error.is_char_boundary(offset));
            let [start, end] = [MAX_MESSAGE_BYTES / 2, error.len() - MAX_MESSAGE_BYTES / 2]
                .map(|offset| find_boundary(offset).unwrap_or_default());
            error = format!("{}…{}", &error[..start], &error[end..]);
        }
        Self { status, error }
    }

    pub fn bad_request(message: impl Display) -> Self {
        Self::new(StatusCode::BAD_REQUEST, message)
    }

    /// Logs `cause`, which may contain the server's paths, and hides it from the client.
    pub fn internal(cause: impl Display) -> Self {
        print_diagnostic(format_args!("error: {cause}"));
        Self::new(StatusCode::INTERNAL_SERVER_ERROR, "internal error; see the server's log")
    }
}

impl From<tfidf_index::Error> for HttpError {
    fn from(error: tfidf_index::Error) -> Self {
        use tfidf_index::Error::*;
        let status = match error {
            UnknownId { .. } => StatusCode::NOT_FOUND,
            UnknownField { .. } | Limit { .. } | Query(_) => StatusCode::BAD_REQUEST,
            Deadline => StatusCode::GATEWAY_TIMEOUT,
            Index(IndexError::DuplicateShardId { ref id, .. }) => {
                print_diagnostic(format_args!("error: {error}"));
                let message = format!("the id {id:?} is in two shards; delete it from one");
                return Self::new(StatusCode::INTERNAL_SERVER_ERROR, message);
            }
            _ => return Self::internal(error),
        };
        Self::new(status, error)
    }
}

impl IntoResponse for HttpError {
    fn into_response(self) -> Response {
        let body = Json(serde_json::to_vec(&self).unwrap_or_default());
        let mut response = (self.status, body).into_response();
        let (name, value) = match self.status {
            StatusCode::UNAUTHORIZED => (header::WWW_AUTHENTICATE, "Bearer"),
            StatusCode::SERVICE_UNAVAILABLE => (header::RETRY_AFTER, "1"),
            _ => return response,
        };
        response.headers_mut().insert(name, HeaderValue::from_static(value));
        response
    }
}

/// A response body of serialized JSON.
#[derive(Clone)]
pub(crate) struct Json<B = Vec<u8>>(pub B);

impl Json {
    pub fn serialize(value: &impl Serialize) -> Result<Self, HttpError> {
        serde_json::to_vec(value).map(Self).map_err(HttpError::internal)
    }
}

impl<B: Into<Body>> IntoResponse for Json<B> {
    fn into_response(self) -> Response {
        let content_type = HeaderValue::from_static("application/json");
        ([(header::CONTENT_TYPE, content_type)], self.0.into()).into_response()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_duplicate_id_is_named_without_the_servers_paths() {
        let (first_path, path) = ("/private/1".into(), "/private/2".into());
        let cause = IndexError::DuplicateShardId { id: "bird".into(), first_path, path };
        let HttpError { error, .. } = tfidf_index::Error::from(cause).into();
        assert!(error.contains("\"bird\"") && !error.contains("private"), "{error}");
    }
}
