//! The game at any turn of a query, without replaying it from its start for each.

use std::sync::{Mutex, PoisonError};

use crate::go::{Color, Game, Move};

/// What an undo costs on average, in moves played.
const UNDO_COST: usize = 8;

/// A whole game, and a place in it that moves to wherever it is asked for.
pub struct Replay {
    start: Game,
    moves: Vec<(Color, Move)>,
    /// None at first, since a great many queries may be waiting.
    place: Mutex<Option<Box<Game>>>,
}

impl Replay {
    /// `start` has no moves yet, and `moves` are legal from there.
    pub fn new(start: Game, moves: Vec<(Color, Move)>) -> Self {
        Self { start, moves, place: Mutex::default() }
    }

    /// The game after `turn` moves, with the next one's colour to play.
    pub fn game_at(&self, turn: usize) -> Game {
        let mut place = self.place.lock().unwrap_or_else(PoisonError::into_inner);
        let game: &mut Game = place.get_or_insert_with(|| self.start.clone().into());
        if game.moves().len().saturating_sub(turn) * UNDO_COST > turn {
            game.clone_from(&self.start);
        }
        while game.moves().len() > turn {
            game.undo();
        }
        for &(color, choice) in &self.moves[game.moves().len()..turn] {
            _ = game.play_despite_superko(color, choice);
        }
        self.moves.get(turn).inspect(|next| game.set_to_move(next.0));
        game.clone()
    }
}
