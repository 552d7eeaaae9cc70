//! Realistic positions without a game collection: seeded games of a network against itself.

use rand::{SeedableRng, seq::IndexedRandom};
use rand_xoshiro::Xoshiro256PlusPlus;

use crate::{
    cpu::{CpuBackend, Kernel},
    go::{Game, Move, Point, Size},
    net::{BackendError, Input, Network, Runner},
};

/// About as long as a human game that is played out.
const GAME_MOVES: usize = 280;
const POSITIONS_PER_GAME: usize = 64;

/// `count` positions, spread evenly from the opening to the endgame. Moves are drawn from the
/// policy, or uniformly if the network has none.
pub fn positions(
    network: &Network,
    count: usize,
    threads: usize,
    seed: u64,
) -> Result<Vec<Game>, BackendError> {
    let backend = CpuBackend::new(network, Kernel::choose(network, None, None)?, threads)?;
    let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
    let mut games = vec![Game::new(Size::FULL); count.div_ceil(POSITIONS_PER_GAME)];
    let (mut runner, mut kept) = (Runner::new(&backend)?, Vec::with_capacity(count));
    for turn in 0..GAME_MOVES {
        while kept.len() < count && (2 * kept.len() + 1) * GAME_MOVES / (2 * count) == turn {
            kept.push(games[kept.len() % games.len()].clone());
        }
        if kept.len() == count {
            break;
        }
        let outputs = runner.evaluate(&games.iter().map(Input::of).collect::<Vec<_>>())?;
        for (game, output) in games.iter_mut().zip(outputs) {
            let points: Vec<Point> =
                (game.legal_points() - game.position().eyes()).iter().collect();
            let point =
                points.choose_weighted(&mut random, |point| output.policy[point.index()].max(1e-9));
            let played = game
                .play(game.position().to_move(), point.map_or(Move::Pass, |&at| Move::Play(at)));
            debug_assert!(played.is_ok());
        }
    }
    Ok(kept)
}
