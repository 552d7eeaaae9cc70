//! Criterion benchmarks: `cargo bench`, or `cargo bench -- features` for one group.

mod backends;
mod board;
mod features;
mod rollout;
mod search;

use criterion::Criterion;
use hayago::{go::Game, net::Network, sampling};

/// Positions from the opening to the endgame, from the embedded network's own games.
fn positions() -> Vec<Game> {
    sampling::positions(&Network::embedded().unwrap(), 512, 1, 0).unwrap()
}

fn main() {
    let (mut criterion, games) = (Criterion::default().configure_from_args(), positions());
    for group in [board::bench, features::bench, backends::bench, rollout::bench, search::bench] {
        group(&mut criterion, &games);
    }
    criterion.final_summary();
}
