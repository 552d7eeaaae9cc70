//! Who may ask.

use std::net::IpAddr;

use axum::http::{HeaderMap, StatusCode, header, uri::Authority};
use subtle::ConstantTimeEq;

use super::refusal::Refusal;

fn is_loopback(host: &str) -> bool {
    host.parse::<Authority>().is_ok_and(|authority| {
        let name = authority.host().trim_matches(['[', ']']);
        name.eq_ignore_ascii_case("localhost")
            || name.parse().is_ok_and(|ip: IpAddr| ip.is_loopback())
    })
}

/// With a token, whoever has it. Without one, programs on this machine; but not a web page, which
/// its browser lets reach loopback, directly or under a name of its own.
pub fn check(headers: &HeaderMap, token: Option<&str>) -> Result<(), Refusal> {
    let text = |name| headers.get(name).map(|value| value.to_str().unwrap_or(""));
    let Some(token) = token else {
        if text(header::ORIGIN).is_none() && text(header::HOST).is_none_or(is_loopback) {
            return Ok(());
        }
        let cause = "without a token, a request must name a loopback host and have no Origin";
        return Err(Refusal(StatusCode::FORBIDDEN, cause.into()));
    };
    let (scheme, given) =
        text(header::AUTHORIZATION).and_then(|value| value.split_once(' ')).unwrap_or_default();
    if scheme.eq_ignore_ascii_case("bearer")
        && given.trim().as_bytes().ct_eq(token.as_bytes()).into()
    {
        return Ok(());
    }
    Err(Refusal(StatusCode::UNAUTHORIZED, "the bearer token is missing or wrong".into()))
}
