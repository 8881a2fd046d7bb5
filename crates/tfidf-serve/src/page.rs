//! The static files of the search page.

use axum::{
    http::header,
    routing::{MethodRouter, get},
};

/// Allows only the page's own files, and lets no script turn a string into markup.
const CONTENT_SECURITY_POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; \
    img-src 'self'; connect-src 'self'; form-action 'self'; base-uri 'none'; \
    frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'";

const JAVASCRIPT: &str = "text/javascript; charset=utf-8";

/// The path, content type and contents of each file.
const FILES: [(&str, &str, &str); 12] = [
    ("/", "text/html; charset=utf-8", include_str!("../page/index.html")),
    ("/page.css", "text/css; charset=utf-8", include_str!("../page/page.css")),
    ("/icon.svg", "image/svg+xml", include_str!("../page/icon.svg")),
    ("/page.js", JAVASCRIPT, include_str!("../page/page.js")),
    ("/address.js", JAVASCRIPT, include_str!("../page/address.js")),
    ("/api.js", JAVASCRIPT, include_str!("../page/api.js")),
    ("/controls.js", JAVASCRIPT, include_str!("../page/controls.js")),
    ("/dom.js", JAVASCRIPT, include_str!("../page/dom.js")),
    ("/facets.js", JAVASCRIPT, include_str!("../page/facets.js")),
    ("/scores.js", JAVASCRIPT, include_str!("../page/scores.js")),
    ("/search.js", JAVASCRIPT, include_str!("../page/search.js")),
    ("/hits.js", JAVASCRIPT, include_str!("../page/hits.js")),
];

pub fn create_routes<S: Clone + Send + Sync + 'static>()
-> impl Iterator<Item = (&'static str, MethodRouter<S>)> {
    FILES.into_iter().map(|(path, content_type, contents)| {
        let headers = [
            (header::CONTENT_TYPE, content_type),
            (header::CONTENT_SECURITY_POLICY, CONTENT_SECURITY_POLICY),
        ];
        (path, get((headers, contents)))
    })
}
