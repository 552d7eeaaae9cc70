//! When a timed search stops.

use std::{
    sync::atomic::{AtomicU32, Ordering},
    time::Instant,
};

use super::Budget;
use crate::search::{Report, Search};

/// Looks at the root in the course of a move's target time.
const LOOKS: f64 = 32.0;
/// A move's value counts only if it has this share of the leader's visits.
const CREDIBLE_SHARE: u32 = 8;

impl Budget {
    /// Whether to search on, after `elapsed` seconds have brought `new_visits`.
    pub fn keeps_searching(&self, elapsed: f64, new_visits: u32, report: &Report) -> bool {
        let [first, rivals @ ..] = &report.candidates[..] else { return elapsed < self.target };
        let mut credible =
            rivals.iter().take_while(|rival| rival.visits > first.visits / CREDIBLE_SHARE);
        let until =
            if credible.any(|rival| rival.value > first.value) { self.limit } else { self.target };
        let gap = first.visits - rivals.first().map_or(0, |second| second.visits);
        // The rate of the first few visits says little.
        let to_come = f64::from(new_visits) / elapsed * (until - elapsed);
        elapsed < until && (elapsed < self.target / 8.0 || f64::from(gap) <= to_come)
    }
}

/// Any thread of one search may ask it.
pub(super) struct Timer {
    budget: Budget,
    started: Instant,
    kept_visits: u32,
    /// The number of the next look, or `STOPPED`.
    next_look: AtomicU32,
}

const STOPPED: u32 = u32::MAX;

impl Timer {
    pub fn new(budget: Budget, started: Instant, search: &Search) -> Self {
        Self { budget, started, kept_visits: search.visits(), next_look: AtomicU32::new(1) }
    }

    pub fn keeps_searching(&self, search: &Search) -> bool {
        let (elapsed, look) =
            (self.started.elapsed().as_secs_f64(), self.next_look.load(Ordering::Relaxed));
        if look == STOPPED || elapsed + search.pause_ahead() >= self.budget.limit {
            return false;
        } else if !self.budget.is_kept || elapsed < f64::from(look) * self.budget.target / LOOKS {
            return true;
        }
        let new_visits = search.visits().saturating_sub(self.kept_visits);
        let goes_on = self.budget.keeps_searching(elapsed, new_visits, &search.report());
        self.next_look.fetch_max(if goes_on { look + 1 } else { STOPPED }, Ordering::Relaxed);
        goes_on
    }
}
