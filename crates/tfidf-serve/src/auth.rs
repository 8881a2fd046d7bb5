//! Checks the `Host` header and bearer tokens.
//!
//! Any web page can make a browser call loopback, and can read the responses once its own name
//! resolves there (DNS rebinding). Such a request has that name as its `Host`, so a server on
//! loopback accepts only the names that it knows.

use std::net::IpAddr;

use axum::{
    extract::Request,
    http::{StatusCode, Version, header, uri::Authority},
};
use constant_time_eq::constant_time_eq;

use crate::{Error, Options, error::HttpError};

/// The tokens that authorize an endpoint.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Access {
    /// No token is needed: the response contains nothing from the index.
    Open,
    /// `token` or `metrics_token`.
    Metrics,
    /// `token`.
    Documents,
}

impl Access {
    /// The configured tokens that grant this access. If there are none, every request has it.
    pub fn list_tokens(self, options: &Options) -> impl Iterator<Item = &String> {
        let token = options.token.as_ref().filter(|_| self != Self::Open);
        token.into_iter().chain(options.metrics_token.as_ref().filter(|_| self == Self::Metrics))
    }
}

fn is_loopback(address: IpAddr) -> bool {
    address.to_canonical().is_loopback()
}

/// Rejects options that would expose the index by accident.
pub fn check_options(options: &Options) -> Result<(), Error> {
    let is_valid =
        |token: &String| !token.is_empty() && token.bytes().all(|b| b.is_ascii_graphic());
    if !options.token.iter().chain(&options.metrics_token).all(is_valid) {
        Err(Error::InvalidToken)
    } else if options.token.is_some() && options.token == options.metrics_token {
        Err(Error::EqualTokens)
    } else if options.token.is_none() && !options.public && !is_loopback(options.listen.ip()) {
        Err(Error::Exposed(options.listen))
    } else {
        Ok(())
    }
}

/// Returns the lower-case name in `name:port`.
fn parse_host_name(authority: &[u8]) -> Option<String> {
    let authority = Authority::try_from(authority).ok()?;
    Some(authority.host().trim_matches(['[', ']']).to_ascii_lowercase())
}

/// Requires one `Host` header (RFC 9112, section 3.2), which on loopback must be a known name.
pub fn check_host(options: &Options, request: &Request) -> Result<(), HttpError> {
    let mut hosts = request.headers().get_all(header::HOST).iter();
    let host = match (hosts.next(), hosts.next()) {
        (Some(host), None) => host,
        // Load balancers probe with HTTP/1.0. A browser always sends the header.
        (None, _) if request.version() == Version::HTTP_10 => return Ok(()),
        _ => return Err(HttpError::bad_request("a request must have exactly one Host header")),
    };
    let is_known = |name: String| {
        let is_allowed = |host: &String| parse_host_name(host.as_bytes()).as_ref() == Some(&name);
        name == "localhost"
            || name.parse().is_ok_and(is_loopback)
            || options.hosts.iter().any(is_allowed)
    };
    if !is_loopback(options.listen.ip()) || parse_host_name(host.as_bytes()).is_some_and(is_known) {
        return Ok(());
    }
    let message = "the Host header names another server; use localhost, or start with --allow-host";
    Err(HttpError::new(StatusCode::FORBIDDEN, message))
}

/// Requires one of the tokens that grant `access`, if any is configured.
pub fn check_token(options: &Options, access: Access, request: &Request) -> Result<(), HttpError> {
    let is_presented = |token: &String| {
        let value = request.headers().get(header::AUTHORIZATION);
        value.and_then(|value| value.to_str().ok()?.split_once(' ')).is_some_and(
            |(scheme, text)| {
                scheme.eq_ignore_ascii_case("bearer")
                    && constant_time_eq(text.trim().as_bytes(), token.as_bytes())
            },
        )
    };
    let mut accepted = access.list_tokens(options).peekable();
    if accepted.peek().is_none() || accepted.any(is_presented) {
        return Ok(());
    }
    let message = "send the server's token in the header `Authorization: Bearer TOKEN`";
    Err(HttpError::new(StatusCode::UNAUTHORIZED, message))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn create_options(listen: &str) -> Options {
        Options { listen: listen.parse().unwrap(), ..Options::default() }
    }

    #[test]
    fn a_non_loopback_address_needs_a_token_or_public() {
        let request = Request::builder().header("host", "other.example");
        let request = request.body(Default::default()).unwrap();
        for listen in ["127.0.0.1:80", "127.9.9.9:80", "[::1]:80", "[::ffff:127.0.0.1]:80"] {
            check_options(&create_options(listen)).unwrap();
            check_host(&create_options(listen), &request).unwrap_err();
        }
        for options in ["0.0.0.0:80", "[::]:80", "192.0.2.1:80"].map(create_options) {
            assert!(matches!(check_options(&options), Err(Error::Exposed(_))));
            check_host(&options, &request).unwrap();
            check_options(&Options { public: true, ..options.clone() }).unwrap();
            check_options(&Options { token: Some("secret".into()), ..options }).unwrap();
        }
    }

    #[test]
    fn tokens_must_be_distinct_header_values() {
        let check_tokens = |token: &str, metrics_token: &str| {
            let [token, metrics_token] = [token, metrics_token].map(|text| Some(text.into()));
            check_options(&Options { token, metrics_token, ..Options::default() })
        };
        for invalid in ["", "two words", "sécret"] {
            assert!(matches!(check_tokens(invalid, "b"), Err(Error::InvalidToken)));
            assert!(matches!(check_tokens("a", invalid), Err(Error::InvalidToken)));
        }
        assert!(matches!(check_tokens("a", "a"), Err(Error::EqualTokens)));
    }
}
