//! Bodies in and out, within bounds on memory and time.

use std::{sync::Arc, time::Duration};

use axum::{
    body::{Body, HttpBody},
    extract::Request,
    http::{StatusCode, header},
    response::{IntoResponse, Response},
};
use bytes::Bytes;
use http_body_util::BodyExt;
use tokio::{
    sync::{OwnedSemaphorePermit, Semaphore},
    time::{Instant, timeout_at},
};

use super::refusal::Refusal;
use crate::inference::{JSON_LENGTH, MAX_BODY_BYTES, Message};

/// What each request may hold whatever the others do, so that large ones cannot shut it out.
const OWN_BYTES: usize = 1 << 20;
/// What all requests together may hold beyond that.
pub const SHARED_BYTES: usize = 512 << 20;
/// A whole body may take this many times as long as one silence.
const STALLS_PER_BODY: u32 = 6;

/// The memory that one request and its response hold.
pub struct Claim {
    shared: Arc<Semaphore>,
    permits: Option<OwnedSemaphorePermit>,
}

impl Claim {
    pub fn new(shared: Arc<Semaphore>) -> Self {
        Self { shared, permits: None }
    }

    pub fn raise_to(&mut self, bytes: usize) -> Result<(), Refusal> {
        let held = self.permits.as_ref().map_or(0, OwnedSemaphorePermit::num_permits);
        if let more @ 1.. = bytes.saturating_sub(OWN_BYTES + held) {
            let mut permits = (self.shared.clone().try_acquire_many_owned(more as u32))
                .map_err(|_| Refusal::busy("too many large requests are in progress"))?;
            self.permits.take().into_iter().for_each(|earlier| permits.merge(earlier));
            self.permits = Some(permits);
        }
        Ok(())
    }
}

/// Memory is claimed as the bytes come, so that promising a large body costs the server nothing.
pub async fn read(
    request: Request,
    claim: &mut Claim,
    stall: Duration,
) -> Result<Message, Refusal> {
    let (parts, mut body) = request.into_parts();
    if parts.headers.get(header::CONTENT_ENCODING).is_some_and(|coding| coding != "identity") {
        return Err(Refusal(
            StatusCode::UNSUPPORTED_MEDIA_TYPE,
            "bodies are not compressed".into(),
        ));
    }
    let json_length = parts.headers.get(JSON_LENGTH).map(|text| {
        let length = text.to_str().ok().and_then(|text| text.parse().ok());
        length.ok_or_else(|| Refusal::bad(format!("{JSON_LENGTH} is not a number")))
    });
    let (json_length, stated) = (json_length.transpose()?, body.size_hint().lower() as usize);
    let (mut bytes, deadline) = (Vec::new(), Instant::now() + stall * STALLS_PER_BODY);
    while stated.max(bytes.len()) <= MAX_BODY_BYTES {
        let late = |_| Refusal(StatusCode::REQUEST_TIMEOUT, "the body came too slowly".into());
        let next = timeout_at(deadline.min(Instant::now() + stall), body.frame());
        let Some(frame) = next.await.map_err(late)? else {
            return Ok(Message { bytes, json_length });
        };
        let frame = frame.map_err(|cause| Refusal::bad(format!("the body broke off: {cause}")))?;
        let data = frame.into_data().unwrap_or_default();
        claim.raise_to(bytes.len() + data.len())?;
        bytes.reserve(stated.min(OWN_BYTES).saturating_sub(bytes.len()));
        bytes.extend_from_slice(&data);
    }
    let cause = format!("a body may have {} MiB", MAX_BODY_BYTES >> 20);
    Err(Refusal(StatusCode::PAYLOAD_TOO_LARGE, cause))
}

/// Bytes whose claim lasts until the last of them has been sent.
struct Claimed {
    bytes: Vec<u8>,
    _claim: Claim,
}

impl AsRef<[u8]> for Claimed {
    fn as_ref(&self) -> &[u8] {
        &self.bytes
    }
}

pub fn respond(Message { bytes, json_length }: Message, claim: Claim) -> Response {
    let body = Body::from(Bytes::from_owner(Claimed { bytes, _claim: claim }));
    let kind = json_length.map_or("application/json", |_| "application/octet-stream");
    let length = json_length.map(|length| [(JSON_LENGTH, length.to_string())]);
    ([(header::CONTENT_TYPE, kind)], length, body).into_response()
}
