//! The table of endpoints, from which both the router and the OpenAPI document are built.

use std::{net::SocketAddr, sync::Arc, time::Instant};

use axum::{
    Router,
    extract::{Request, State},
    http::{HeaderValue, Method, StatusCode, Uri, header},
    middleware::{self, Next},
    response::{IntoResponse, Response},
    routing::{MethodFilter, MethodRouter, get, on},
};
use bytes::Bytes;
use hyper::body::Body;
use jiff::Timestamp;
use serde::Serialize;
use tfidf_index::SearchRequest;
use utoipa::{ToSchema, openapi::Object};

use crate::{
    access_log::LogEntry,
    auth::{self, Access},
    error::{HttpError, Json},
    handlers::{self, AnalyzeRequest, GetRequest, SuggestRequest},
    metrics,
    openapi::{self, EndpointSchema, ResponseSchema, describe_parameters},
    page,
    queue::{self, Handler},
    state::AppState,
    status::{self, HealthResponse, InfoResponse},
};

type Route = MethodRouter<Arc<AppState>>;

struct Endpoint {
    schema: EndpointSchema,
    route: Route,
}

impl Endpoint {
    /// An endpoint that takes `GET` or `POST`, and runs on a search thread.
    fn queued<T: Serialize + ToSchema + 'static>(
        path: &'static str,
        summary: &'static str,
        handler: Handler<T>,
        parameters: Object,
    ) -> Self {
        let run = move |State(app), request| queue::run_handler(app, handler, request);
        let route = on(MethodFilter::GET.or(MethodFilter::POST), run);
        let mut endpoint = Self::immediate(path, summary, route, ResponseSchema::json::<T>());
        endpoint.schema.parameters = Some(parameters);
        endpoint
    }

    /// An endpoint that has no parameters, and runs on an I/O thread.
    fn immediate(
        path: &'static str,
        summary: &'static str,
        route: Route,
        response: ResponseSchema,
    ) -> Self {
        let access = Access::Documents;
        Self { schema: EndpointSchema { path, summary, access, parameters: None, response }, route }
    }

    fn with_access(mut self, access: Access) -> Self {
        self.schema.access = access;
        self
    }
}

fn list_endpoints() -> Vec<Endpoint> {
    vec![
        Endpoint::queued(
            "/search",
            "The best hits for a query",
            handlers::search,
            describe_parameters::<SearchRequest>(&["q"]),
        ),
        Endpoint::queued(
            "/similar",
            "The nearest neighbours of a document",
            handlers::find_similar,
            describe_parameters::<SearchRequest>(&["id"]),
        ),
        Endpoint::queued(
            "/explain",
            "A document's score for a query, term by term",
            handlers::explain_score,
            describe_parameters::<SearchRequest>(&["q", "id"]),
        ),
        Endpoint::queued(
            "/suggest",
            "Completions and corrections of a text",
            handlers::suggest_texts,
            describe_parameters::<SuggestRequest>(&["q"]),
        ),
        Endpoint::queued(
            "/analyze",
            "The terms of a text",
            handlers::analyze_text,
            describe_parameters::<AnalyzeRequest>(&["q"]),
        ),
        Endpoint::queued(
            "/get",
            "A document's stored text and fields",
            handlers::get_document,
            describe_parameters::<GetRequest>(&["id"]),
        ),
        Endpoint::immediate(
            "/info",
            "The index's size, fields and weightings",
            get(status::get_info),
            ResponseSchema::json::<InfoResponse>(),
        ),
        Endpoint::immediate(
            "/health",
            "The server's health",
            get(status::get_health),
            ResponseSchema::json::<HealthResponse>(),
        )
        .with_access(Access::Open),
        Endpoint::immediate(
            "/metrics",
            "Metrics for Prometheus",
            get(status::get_metrics),
            ResponseSchema::text(metrics::CONTENT_TYPE),
        )
        .with_access(Access::Metrics),
    ]
}

pub fn create_router(app: &Arc<AppState>) -> serde_json::Result<Router> {
    let endpoints = list_endpoints();
    let schemas = || endpoints.iter().map(|endpoint| &endpoint.schema);
    let document = serde_json::to_vec(&openapi::generate_document(schemas(), &app.options))?;
    let paths: Vec<_> = schemas().map(|schema| schema.path).collect();
    let not_found = format!("no such endpoint; there are: {}, /openapi.json", paths.join(", "));

    let files = page::create_routes().chain([("/openapi.json", get(Json(Bytes::from(document))))]);
    let routes = (endpoints.into_iter())
        .map(|Endpoint { schema, route }| (schema.path, schema.path, schema.access, route))
        .chain(files.map(|(path, route)| (path, "other", Access::Open, route)));
    let add_middleware = |route: Route, label, access| {
        let state = RouteState { app: Arc::clone(app), label, access };
        route.layer(middleware::from_fn_with_state(state, authorize_and_record))
    };
    let mut router = Router::new();
    for (path, label, access, route) in routes {
        router = router.route(path, add_middleware(route.fallback(reject_method), label, access));
    }
    let fallback = axum::routing::any(async || HttpError::new(StatusCode::NOT_FOUND, not_found));
    Ok(router
        .fallback(add_middleware(fallback, "other", Access::Documents))
        .with_state(Arc::clone(app)))
}

async fn reject_method(method: Method, uri: Uri) -> HttpError {
    let message = format!("{} does not take {method}; use GET", uri.path());
    HttpError::new(StatusCode::METHOD_NOT_ALLOWED, message)
}

#[derive(Clone)]
struct RouteState {
    app: Arc<AppState>,
    /// The route's name in metrics and in the access log.
    label: &'static str,
    access: Access,
}

/// Checks a request's host and token, and records its response in the metrics and the access log.
async fn authorize_and_record(
    State(RouteState { app, label, access }): State<RouteState>,
    request: Request,
    next: Next,
) -> Response {
    let (start_time, method) = (Instant::now(), request.method().clone());
    let client = request.extensions().get().map(SocketAddr::ip);
    let authorization = auth::check_host(&app.options, &request)
        .and_then(|()| auth::check_token(&app.options, access, &request));
    let mut response = match authorization {
        Ok(()) => next.run(request).await,
        Err(error) => error.into_response(),
    };
    let headers = response.headers_mut();
    headers.insert(header::X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
    headers.insert(header::CACHE_CONTROL, HeaderValue::from_static("no-store"));

    let (status, latency) = (response.status().as_u16(), start_time.elapsed());
    app.metrics.record_request(label, status, latency);
    if let Some(access_log) = &app.access_log {
        let entry = LogEntry {
            time: Timestamp::now(),
            client,
            method: method.as_str().chars().take(16).collect(),
            path: label,
            status,
            bytes: response.body().size_hint().exact(),
            micros: latency.as_micros() as u64,
            query: response.extensions_mut().remove(),
        };
        if !access_log.append(entry) {
            app.metrics.dropped_log_entries.inc();
        }
    }
    response
}
