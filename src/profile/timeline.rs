//! A profile in the Trace Event format, which Perfetto and `chrome://tracing` open.

use serde_json::{Value, json};

use super::Profile;
use crate::net::SpanKind;

impl Profile {
    /// The median batch: its steps end to end, with a fused kernel's layers nested inside it.
    pub fn timeline(&self) -> Value {
        let title = format!("{}, batch {}", self.backend, self.batch);
        let mut events =
            vec![json!({ "ph": "M", "name": "process_name", "pid": 1, "args": { "name": title } })];
        // In whole nanoseconds, since viewers drop a slice that rounding pushes out of its parent.
        let (mut inner, mut end) = (0, 0);
        for span in &self.spans {
            let length = (span.seconds * 1e9) as u64;
            let (start, stop) = match span.kind {
                // Medians need not add up, so a layer is cut off at its kernel's end.
                SpanKind::FusedLayer => (inner, (inner + length).min(end)),
                _ => (end, end + length),
            };
            (inner, end) =
                if span.kind == SpanKind::FusedLayer { (stop, end) } else { (start, stop) };
            events.push(json!({
                "ph": "X",
                "name": span.name,
                "cat": span.kind,
                "pid": 1,
                "tid": 1,
                "ts": start as f64 / 1e3,
                "dur": (stop - start) as f64 / 1e3,
                "args": { "operations": span.operations, "resources": span.resources },
            }));
        }
        json!({ "traceEvents": events, "displayTimeUnit": "ns" })
    }
}
