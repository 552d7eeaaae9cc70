//! The game at any turn of a query, without replaying it from its start for each.

use std::sync::{Mutex, PoisonError};

use crate::go::{Color, Game, Move};

/// What an undo costs on average, in moves played.
const UNDO_COST: usize = 8;

/// A whole game, and a place in it that moves to wherever it is asked for.
pub struct Replay {
    start: Game,
    moves: Vec<(Color, Move)>,
    place: Mutex<Game>,
}

impl Replay {
    /// `start` has no moves, and `end` is the same game with them all.
    pub fn new(start: Game, end: Game) -> Self {
        Self { start, moves: end.moves().into(), place: Mutex::new(end) }
    }

    /// The game after `turn` moves, with the next one's colour to play.
    pub fn game_at(&self, turn: usize) -> Game {
        let mut game = self.place.lock().unwrap_or_else(PoisonError::into_inner);
        if game.moves().len().saturating_sub(turn) * UNDO_COST > turn {
            game.clone_from(&self.start);
        }
        while game.moves().len() > turn {
            game.undo();
        }
        for &(color, choice) in &self.moves[game.moves().len()..turn] {
            // They have all been played once.
            _ = game.play_despite_superko(color, choice);
        }
        self.moves.get(turn).inspect(|next| game.set_to_move(next.0));
        game.clone()
    }
}
