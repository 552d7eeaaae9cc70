//! A game: a position with its history, komi and ko rule.

use rustc_hash::FxHashSet;

use super::{Color, Error, KoRule, Komi, Move, PointSet, Position, Setup, Size};

/// The most moves a game may hold. The longest professional games have about 400.
pub const MAX_MOVES: usize = 10_000;

/// A game under area scoring without suicide. The defaults are the Chinese rules: positional
/// superko, komi 7.5, and one point to White for each handicap stone.
#[derive(Clone, Debug)]
pub struct Game {
    start: Position,
    moves: Vec<(Color, Move)>,
    position: Position,
    occurred: FxHashSet<u64>,
    ko_rule: KoRule,
    komi: Komi,
    handicap: usize,
}

impl Game {
    /// An empty board under the default rules.
    pub fn new(size: Size) -> Self {
        Self::with_rules(size, KoRule::default(), Komi::default())
    }

    /// An empty board.
    pub fn with_rules(size: Size, ko_rule: KoRule, komi: Komi) -> Self {
        let start = Position::new(size);
        let occurred = FxHashSet::default();
        Self { position: start.clone(), start, moves: vec![], occurred, ko_rule, komi, handicap: 0 }
    }

    /// The current position.
    pub fn position(&self) -> &Position {
        &self.position
    }

    /// The position after the last set-up, where [`Game::moves`] begin.
    pub fn start(&self) -> &Position {
        &self.start
    }

    /// The moves since the last set-up.
    pub fn moves(&self) -> &[(Color, Move)] {
        &self.moves
    }

    /// The moves that lead from `earlier` to this game, if it continues that one under the same
    /// rules and komi.
    pub fn moves_after(&self, earlier: &Self) -> Option<&[(Color, Move)]> {
        let terms = |game: &Self| {
            let start = (game.start.size(), game.start.as_setup(), game.start.recent_moves());
            (start, game.ko_rule, game.white_bonus())
        };
        self.moves.strip_prefix(&earlier.moves[..]).filter(|_| terms(self) == terms(earlier))
    }

    /// The ko rule.
    pub fn ko_rule(&self) -> KoRule {
        self.ko_rule
    }

    /// The komi, without handicap compensation.
    pub fn komi(&self) -> Komi {
        self.komi
    }

    /// Changes the komi.
    pub fn set_komi(&mut self, komi: Komi) {
        self.komi = komi;
    }

    /// The number of handicap stones, or 0.
    pub fn handicap(&self) -> usize {
        self.handicap
    }

    /// Records that Black had `stones` of handicap. A handicap of one is an even game.
    pub fn set_handicap(&mut self, stones: usize) {
        self.handicap = if stones > 1 { stones } else { 0 };
    }

    /// All that White receives in the count: the komi and the handicap compensation.
    pub fn white_bonus(&self) -> f32 {
        self.komi.points() + self.handicap as f32
    }

    /// Gives the turn to `color`.
    pub fn set_to_move(&mut self, color: Color) {
        self.position.set_to_move(color);
    }

    /// Changes stones outside play. The history, and so undo and superko, start again from here.
    pub fn set_up(&mut self, setup: &Setup) -> Result<(), Error> {
        self.position = self.position.with_setup(setup)?;
        self.start = self.position.clone();
        self.moves.clear();
        self.occurred.clear();
        Ok(())
    }

    /// Puts down Black's handicap stones and gives White the turn.
    pub fn place_handicap(&mut self, stones: PointSet) -> Result<(), Error> {
        if !(2..self.position.empty().len()).contains(&stones.len()) {
            return Err(Error::Handicap(stones.len()));
        }
        self.set_up(&Setup { black: stones, ..Setup::default() })?;
        self.set_handicap(stones.len());
        self.set_to_move(Color::White);
        Ok(())
    }

    /// Whether a position with this [`Position::repetition_key`] is in the history.
    pub fn has_occurred(&self, key: u64) -> bool {
        self.occurred.contains(&key) || key == self.position.repetition_key(self.ko_rule)
    }

    /// Where the player to move may play.
    #[inline]
    pub fn legal_points(&self) -> PointSet {
        self.position.legal_points(self.ko_rule, |key| self.has_occurred(key))
    }

    /// Checks a move against every rule.
    pub fn check(&self, color: Color, choice: Move) -> Result<(), Error> {
        let Move::Play(point) = choice else { return Ok(()) };
        self.position.check(color, point)?;
        let key = self.position.repetition_key_after(color, point, self.ko_rule);
        if self.ko_rule != KoRule::Simple && self.has_occurred(key) {
            return Err(Error::Superko);
        }
        Ok(())
    }

    /// Plays a move for `color`, in turn or not. A refused move changes nothing.
    pub fn play(&mut self, color: Color, choice: Move) -> Result<(), Error> {
        self.check(color, choice)?;
        self.play_despite_superko(color, choice)
    }

    /// Plays a move that a record or a server reports, whose ko rule may be looser than ours.
    pub fn play_despite_superko(&mut self, color: Color, choice: Move) -> Result<(), Error> {
        if self.moves.len() >= MAX_MOVES {
            return Err(Error::TooLong);
        }
        let before = self.position.repetition_key(self.ko_rule);
        self.position.play(color, choice)?;
        self.occurred.insert(before);
        self.moves.push((color, choice));
        Ok(())
    }

    /// Takes back the last move and returns it.
    pub fn undo(&mut self) -> Option<(Color, Move)> {
        let undone = self.moves.pop()?;
        self.position = self.start.clone();
        self.occurred.clear();
        for &(color, choice) in &self.moves {
            self.position.set_to_move(color);
            self.occurred.insert(self.position.repetition_key(self.ko_rule));
            self.position.play_legal(choice);
        }
        self.set_to_move(undone.0);
        Some(undone)
    }

    /// Black's lead by area, with every stone counted as alive.
    pub fn score(&self) -> f32 {
        self.position.area_lead() as f32 - self.white_bonus()
    }
}
