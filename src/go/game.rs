//! A game: a position with its history, komi and ko rule.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::{
    Color, Compensation, Error, KoRule, Komi, Move, PointSet, Position, Ruleset, Scoring, Setup,
    Size, Statuses,
};

/// The most moves a game may hold. The longest professional games have about 400.
pub const MAX_MOVES: usize = 10_000;
/// The most moves that an undo replays, once it has laid its waypoints.
const WAYPOINT_MOVES: usize = 16;

/// A game without suicide. The defaults are Chinese counting, positional superko and komi 7.5.
#[derive(Clone, Debug)]
pub struct Game {
    start: Position,
    moves: Vec<(Color, Move)>,
    position: Position,
    /// The key of each earlier position, and the moves that first led to it.
    occurred: FxHashMap<u64, usize>,
    /// The position after every [`WAYPOINT_MOVES`], as far as any undo has passed.
    waypoints: Vec<Arc<Position>>,
    ko_rule: KoRule,
    scoring: Scoring,
    compensation: Compensation,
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
        let (moves, occurred, waypoints, scoring, compensation, handicap) = Default::default();
        Self {
            position: start.clone(),
            start,
            moves,
            occurred,
            waypoints,
            ko_rule,
            scoring,
            compensation,
            komi,
            handicap,
        }
    }

    /// An empty board under this game's rules and komi.
    pub fn cleared(&self, size: Size) -> Self {
        let (scoring, compensation) = (self.scoring, self.compensation);
        Self { scoring, compensation, ..Self::with_rules(size, self.ko_rule, self.komi) }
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
            (start, game.ko_rule, game.scoring, game.white_bonus())
        };
        self.moves.strip_prefix(&earlier.moves[..]).filter(|_| terms(self) == terms(earlier))
    }

    /// The ko rule.
    pub fn ko_rule(&self) -> KoRule {
        self.ko_rule
    }

    /// How it is counted.
    pub fn scoring(&self) -> Scoring {
        self.scoring
    }

    /// Changes how it is counted. Only Chinese counting then compensates White for a handicap.
    pub fn set_scoring(&mut self, scoring: Scoring) {
        let compensation =
            if scoring == Scoring::Chinese { Compensation::All } else { Compensation::None };
        (self.scoring, self.compensation) = (scoring, compensation);
    }

    /// All of its rules.
    pub fn rules(&self) -> Ruleset {
        Ruleset { scoring: self.scoring, ko: self.ko_rule, compensation: self.compensation }
    }

    /// Changes them all. The moves so far stand.
    pub fn set_rules(&mut self, rules: Ruleset) {
        (self.scoring, self.compensation) = (rules.scoring, rules.compensation);
        if std::mem::replace(&mut self.ko_rule, rules.ko) != rules.ko {
            let mut position = self.start.clone();
            self.occurred.clear();
            for (before, &(color, choice)) in self.moves.iter().enumerate() {
                position.set_to_move(color);
                self.occurred.entry(position.repetition_key(rules.ko)).or_insert(before);
                position.play_legal(choice);
            }
        }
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

    /// The handicap, or the stones that Black began with in a row, which is how some servers send one.
    pub fn handicap_stones(&self) -> usize {
        let run = self.moves.iter().take_while(|turn| turn.0 == Color::Black).count();
        // If White goes on to play in a row too, a position is being set up.
        let is_set_up =
            matches!(self.moves[run..], [(_, Move::Play(_)), (Color::White, Move::Play(_)), ..]);
        match self.moves[..run].iter().filter(|turn| turn.1 != Move::Pass).count() {
            stones if stones > 1 && !is_set_up && self.start.as_setup().is_none() => {
                stones.max(self.handicap)
            }
            _ => self.handicap,
        }
    }

    /// All that White receives in the count: the komi and the handicap compensation.
    pub fn white_bonus(&self) -> f32 {
        let compensation = match self.compensation {
            Compensation::None => 0,
            Compensation::AllButOne => self.handicap_stones().saturating_sub(1),
            Compensation::All => self.handicap_stones(),
        };
        self.komi.points() + compensation as f32
    }

    /// What White must receive for a count by area to give this game's result, once `position` has
    /// been played out.
    pub fn area_bonus(&self, position: &Position) -> f32 {
        if self.scoring != Scoring::Japanese {
            return self.white_bonus();
        }
        // Area counts each stone that was put down, and territory does not. From here on the two
        // put down as many, but for an even chance that the mover has the last neutral point.
        let placed = |color| (position.stones(color).len() + position.prisoners(color)) as f32;
        let last_point = 0.5 * position.to_move().sign();
        self.white_bonus() + placed(Color::Black) - placed(Color::White) + last_point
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
        self.waypoints.clear();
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

    /// Begins an empty board with a fixed handicap, of which 1 is no stone. Without a `komi`, a
    /// handicap makes it 0.5.
    pub fn start_with(&mut self, handicap: usize, komi: Option<Komi>) -> Result<(), Error> {
        if handicap > 1 {
            let stones = super::fixed_handicap(self.position.size(), handicap)?;
            self.place_handicap(stones.into_iter().collect())?;
        }
        self.komi = komi.unwrap_or(if handicap > 0 { Komi::new(0.5)? } else { self.komi });
        Ok(())
    }

    /// Whether a position with this [`Position::repetition_key`] is in the history.
    pub fn has_occurred(&self, key: u64) -> bool {
        self.occurred.contains_key(&key) || key == self.position.repetition_key(self.ko_rule)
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
        let before = self.position.repetition_key_for(color, self.ko_rule);
        self.position.play(color, choice)?;
        self.occurred.entry(before).or_insert(self.moves.len());
        self.moves.push((color, choice));
        Ok(())
    }

    /// Takes back the last move and returns it.
    pub fn undo(&mut self) -> Option<(Color, Move)> {
        let (undone, left) = (self.moves.pop()?, self.moves.len());
        self.waypoints.truncate(left / WAYPOINT_MOVES);
        self.position.clone_from(self.waypoints.last().map_or(&self.start, Arc::as_ref));
        for index in self.waypoints.len() * WAYPOINT_MOVES..left {
            self.position.set_to_move(self.moves[index].0);
            self.position.play_legal(self.moves[index].1);
            if (index + 1).is_multiple_of(WAYPOINT_MOVES) {
                self.waypoints.push(Arc::new(self.position.clone()));
            }
        }
        self.set_to_move(undone.0);
        let key = self.position.repetition_key(self.ko_rule);
        if self.occurred.get(&key) == Some(&left) {
            self.occurred.remove(&key);
        }
        Some(undone)
    }

    /// Black's lead, with every stone counted as alive.
    pub fn score(&self) -> f32 {
        self.count(&Statuses::default())
    }

    /// Black's lead, once the players agree on these `statuses`.
    pub fn count(&self, statuses: &Statuses) -> f32 {
        statuses.lead(&self.position, self.scoring) as f32 - self.white_bonus()
    }
}
