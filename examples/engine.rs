//! A Go engine of your own: it tries the policy's best few moves, and plays the one that the value
//! head likes best. It plays Black against the bare policy.
//!
//!     cargo run --release --example engine

use std::error::Error;

use hayago::{
    Config, Model,
    go::{Color, Game, Move, Size},
    sgf::Record,
};

const CANDIDATES: usize = 4;
const MOVES: usize = 120;

/// The legal moves, likeliest first.
fn ranked(model: &Model, game: &Game) -> Result<Vec<Move>, hayago::Error> {
    let policy = model.evaluate_one(game)?.policy;
    let mut moves: Vec<Move> = game.legal_points().iter().map(Move::Play).collect();
    moves.sort_by(|a, b| policy[b.index()].total_cmp(&policy[a.index()]));
    Ok(moves)
}

fn look_ahead(model: &Model, game: &Game, moves: &[Move]) -> Result<Move, Box<dyn Error>> {
    let mut inputs = Vec::new();
    for &choice in moves {
        let mut after = game.clone();
        after.play(game.position().to_move(), choice)?;
        inputs.push(Model::input(&after)?);
    }
    // One batch. Each value is the opponent's, so the lowest is best.
    let outputs = model.evaluate(inputs)?;
    let best = moves.iter().zip(&outputs).min_by(|a, b| a.1.value.total_cmp(&b.1.value));
    Ok(best.map_or(Move::Pass, |(&choice, _)| choice))
}

fn main() -> Result<(), Box<dyn Error>> {
    let model = Model::open(&Config::default())?;
    eprintln!("{}", model.capabilities());
    let mut game = Game::new(Size::FULL);
    for _ in 0..MOVES {
        let (mover, mut moves) = (game.position().to_move(), ranked(&model, &game)?);
        moves.truncate(if mover == Color::Black { CANDIDATES } else { 1 });
        game.play(mover, look_ahead(&model, &game, &moves)?)?;
    }
    print!("{}", Record::of(&game));
    Ok(())
}
