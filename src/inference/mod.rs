//! The Open Inference Protocol (KServe v2) as hayago speaks it, and a back end that is its client.

mod client;
mod description;
mod request;
mod response;
mod tensor;

pub use client::RemoteBackend;
pub use description::Description;
pub use request::Request;
pub use response::Reply;
pub use tensor::Message;

/// The only model's name.
pub const MODEL: &str = "hayago";
/// The header that says where a body's JSON ends and its binary tensors begin.
pub const JSON_LENGTH: &str = "inference-header-content-length";
/// The environment variable that holds the bearer token, for servers and clients.
pub const TOKEN_VARIABLE: &str = "HAYAGO_TOKEN";
/// The largest body. The most positions take under 27 MiB in compact JSON.
pub const MAX_BODY_BYTES: usize = 32 << 20;

/// The token, if one is set.
pub fn token() -> Option<String> {
    let token = std::env::var(TOKEN_VARIABLE).ok()?;
    Some(token.trim().to_owned()).filter(|token| !token.is_empty())
}
