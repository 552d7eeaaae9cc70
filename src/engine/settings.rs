//! What an engine can be told.

use crate::search::Method;

/// The visits of a move that has no limit of its own, nor any on its time.
pub const DEFAULT_VISITS: u32 = 1600;

/// How the engine searches and when it gives up.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Settings {
    /// The search.
    pub method: Method,
    /// The most visits at the root for each move. With 1, it plays by the policy alone.
    pub visits: Option<u32>,
    /// Whether it draws its move by the priors, and does not take the best.
    pub samples: bool,
    /// It resigns when its best move's value is below this. -1 means never.
    pub resign_below: f32,
    /// The seconds that each move may lose between the engine and the clock.
    pub lag: f64,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            method: Method::default(),
            visits: None,
            samples: false,
            resign_below: -0.9,
            lag: 0.05,
        }
    }
}

impl Settings {
    /// The policy's first choice, with no search.
    pub fn policy() -> Self {
        let method = Method { temperature: 1.0, ..Method::default().with_lambda(0.0) };
        Self { method, visits: Some(1), ..Self::default() }
    }

    /// The parameters of Silver et al. (2016).
    pub fn paper() -> Self {
        Self { method: Method::paper(), resign_below: -0.8, ..Self::default() }
    }

    /// The limit on a move's visits, given whether it has one on its time.
    pub fn visits(&self, is_timed: bool) -> Option<u32> {
        self.visits.or((!is_timed).then_some(DEFAULT_VISITS))
    }
}
