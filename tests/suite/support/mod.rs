//! Helpers shared by the tests.

pub mod binary;
pub mod dialogue;
pub mod gnugo;
pub mod naive;
pub mod parsers;
pub mod served;
pub mod weights;

use std::sync::{Arc, LazyLock};

use hayago::{
    cpu::{CpuBackend, Kernel},
    go::{Game, KoRule, Komi, Move, Size},
    net::Network,
    rollout::Patterns,
};
use rand::{RngExt, SeedableRng, seq::IteratorRandom};
use rand_xoshiro::Xoshiro256PlusPlus;

pub fn seeded(seed: u64) -> Xoshiro256PlusPlus {
    Xoshiro256PlusPlus::seed_from_u64(seed)
}

/// Plays random legal moves, eye filling and rare passes included, and shows `visit` each position.
pub fn random_game(
    side: usize,
    rule: KoRule,
    moves: usize,
    seed: u64,
    mut visit: impl FnMut(&Game),
) -> Game {
    let mut random = seeded(seed);
    let mut game = Game::with_rules(Size::new(side).unwrap(), rule, Komi::default());
    for _ in 0..moves {
        visit(&game);
        let point = game.legal_points().iter().choose(&mut random);
        let choice = point.filter(|_| random.random_bool(0.97)).map_or(Move::Pass, Move::Play);
        game.play(game.position().to_move(), choice).unwrap();
    }
    game
}

/// The game at the end of an SGF text.
pub fn game_from(sgf: &str) -> Game {
    let record = hayago::sgf::records(sgf).next().unwrap().unwrap();
    record.game_before(None, &Game::new(Size::FULL)).unwrap()
}

/// The embedded network on its default CPU kernel.
pub fn cpu_backend(threads: usize) -> CpuBackend {
    let network = Network::embedded().unwrap();
    CpuBackend::new(&network, Kernel::choose(&network, None, None).unwrap(), threads).unwrap()
}

pub static PATTERNS: LazyLock<Arc<Patterns>> =
    LazyLock::new(|| Patterns::embedded().unwrap().into());

/// SGF for a board drawn with `X`, `O` and `.`, a row to a word. `rest` follows the stones.
pub fn diagram(rows: &str, rest: &str) -> String {
    let rows: Vec<&str> = rows.split_whitespace().collect();
    let mut sgf = format!("(;SZ[{}]", rows.len());
    for (row, line) in ('a'..).zip(&rows) {
        for (column, mark) in ('a'..).zip(line.chars()).filter(|&(_, mark)| mark != '.') {
            sgf += &format!("A{}[{column}{row}]", if mark == 'X' { 'B' } else { 'W' });
        }
    }
    format!("{sgf}{rest})")
}
