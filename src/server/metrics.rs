//! What `/metrics` shows.

use std::sync::atomic::Ordering;

use prometheus_client::{
    encoding::text,
    metrics::{
        counter::{ConstCounter, Counter},
        family::Family,
        gauge::{ConstGauge, Gauge},
        histogram::{Histogram, exponential_buckets},
    },
    registry::Registry,
};

use crate::eval::Health;

pub const CONTENT_TYPE: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

pub struct Metrics {
    pub requests: Family<[(&'static str, u16); 1], Counter>,
    pub seconds: Histogram,
    pub connections: Gauge,
    pub refused_connections: Counter,
}

impl Default for Metrics {
    fn default() -> Self {
        let (requests, connections, refused_connections) = Default::default();
        let seconds = Histogram::new(exponential_buckets(1e-4, 2.0, 18));
        Self { requests, seconds, connections, refused_connections }
    }
}

impl Metrics {
    pub fn text(&self, health: &Health, queued: usize) -> String {
        let mut all = Registry::with_prefix("hayago");
        all.register("requests", "Inference requests, by status", self.requests.clone());
        all.register(
            "request_seconds",
            "From their headers to their answers",
            self.seconds.clone(),
        );
        all.register("connections", "Open connections", self.connections.clone());
        all.register(
            "refused_connections",
            "Those over the limit",
            self.refused_connections.clone(),
        );
        let [batches, positions] = [&health.batches, &health.positions]
            .map(|count| ConstCounter::new(count.load(Ordering::Relaxed)));
        all.register("batches", "Batches computed", batches);
        all.register("positions", "Positions computed", positions);
        all.register(
            "queued_positions",
            "Accepted and not computed",
            ConstGauge::new(queued as i64),
        );
        let is_ready = i64::from(!health.has_failed.load(Ordering::Relaxed));
        all.register("ready", "0 if the latest batch failed", ConstGauge::new(is_ready));
        let mut encoded = String::new();
        // Writing to a string cannot fail.
        _ = text::encode(&mut encoded, &all);
        encoded
    }
}
