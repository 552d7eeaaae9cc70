//! A game record, and its replay under the rules.

use std::ops::ControlFlow;

use super::Error;
use crate::go::{Color, Game, Komi, Move, Outcome, Scoring, Setup, Size};

/// One event on a record's main line.
#[derive(Clone, Debug, PartialEq, Hash)]
pub enum Step {
    /// `B` or `W`.
    Play(Color, Move),
    /// `AB`, `AW` and `AE`.
    Setup(Box<Setup>),
    /// `PL`.
    Turn(Color),
}

/// The main line of a game as a file gives it, not yet checked against the rules.
#[derive(Clone, Debug, PartialEq)]
pub struct Record {
    /// `SZ`.
    pub size: Size,
    /// `KM`.
    pub komi: Option<Komi>,
    /// `HA`.
    pub handicap: usize,
    /// `PB`.
    pub black: String,
    /// `PW`.
    pub white: String,
    /// `RE`.
    pub outcome: Option<Outcome>,
    /// `GC`.
    pub remark: String,
    /// `RU`, if it names a way of counting that is known here. A replay does not follow it.
    pub scoring: Option<Scoring>,
    /// The moves and set-ups, in order.
    pub steps: Vec<Step>,
    /// `BR`, `WR`, `EV`, `RO`, `DT` and `PC`, where the file has them.
    pub details: Vec<(&'static str, String)>,
    /// `C`, each after so many moves.
    pub comments: Vec<(usize, String)>,
    /// Other lines, each after so many moves. They are written, but never read.
    pub variations: Vec<(usize, Vec<(Color, Move)>)>,
}

impl Record {
    /// A record with nothing in it.
    pub fn new(size: Size) -> Self {
        let (black, white, remark, scoring, details, comments, variations) = Default::default();
        Self {
            size,
            komi: None,
            handicap: 0,
            black,
            white,
            outcome: None,
            remark,
            scoring,
            steps: vec![],
            details,
            comments,
            variations,
        }
    }

    /// The record of `game`, without names or a result.
    pub fn of(game: &Game) -> Self {
        let position = game.position();
        let setup = game.start().as_setup().map(|setup| Step::Setup(Box::new(setup)));
        let moves = game.moves().iter().map(|&(color, choice)| Step::Play(color, choice));
        let implied = game.moves().last().map_or(Color::Black, |&(color, _)| !color);
        let turn = (position.to_move() != implied).then_some(Step::Turn(position.to_move()));
        Self {
            komi: Some(game.komi()),
            handicap: game.handicap(),
            scoring: Some(game.scoring()),
            steps: setup.into_iter().chain(moves).chain(turn).collect(),
            ..Self::new(position.size())
        }
    }

    /// `RU`; or else Chinese if the komi is absent or 7.5, and otherwise Japanese.
    pub fn likely_scoring(&self) -> Scoring {
        let is_chinese = self.komi.is_none_or(|komi| komi == Komi::default());
        self.scoring.unwrap_or(if is_chinese { Scoring::Chinese } else { Scoring::Japanese })
    }

    /// The moves, passes included.
    pub fn moves(&self) -> impl Iterator<Item = (Color, Move)> {
        self.steps.iter().filter_map(|step| match *step {
            Step::Play(color, choice) => Some((color, choice)),
            _ => None,
        })
    }

    /// The game just before move `number`, counted from 1, or at its end if it has no such move.
    /// The rules come from `defaults`, and so does the komi if the record has none.
    pub fn game_before(&self, number: Option<usize>, defaults: &Game) -> Result<Game, Error> {
        self.replay(defaults, |_, next, _| {
            if Some(next) == number { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        })
    }

    /// Plays the record through. Before each move, `visit` gets the game with that move's colour
    /// to play, the move's number and the move, and may stop the replay there.
    pub fn replay(
        &self,
        defaults: &Game,
        mut visit: impl FnMut(&Game, usize, Move) -> ControlFlow<()>,
    ) -> Result<Game, Error> {
        let mut game = defaults.cleared(self.size);
        game.set_komi(self.komi.unwrap_or(defaults.komi()));
        game.set_handicap(self.handicap);
        let mut number = 0;
        for step in &self.steps {
            match *step {
                Step::Turn(color) => game.set_to_move(color),
                Step::Setup(ref setup) => {
                    game.set_up(setup)?;
                    if number == 0 && game.handicap() > 0 {
                        game.set_to_move(Color::White);
                    }
                }
                Step::Play(color, choice) => {
                    number += 1;
                    game.set_to_move(color);
                    if visit(&game, number, choice).is_break() {
                        break;
                    }
                    game.play_despite_superko(color, choice).map_err(|cause| {
                        let (color, vertex) = (color.letter(), choice.name(self.size));
                        Error::IllegalMove { number, color, vertex, cause }
                    })?;
                }
            }
        }
        Ok(game)
    }
}
