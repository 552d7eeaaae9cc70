//! Many 19x19 games held at two bytes a move, with random access to their positions.
//!
//! Training, `accuracy` and `verify` all read games through this. A position is one in which a
//! stone was played next, so passes are not counted. Legality is by simple ko, as on most servers.

use std::{hash::BuildHasher, path::Path};

use rustc_hash::{FxBuildHasher, FxHashSet};

use crate::{
    features::{self, Planes, Symmetry},
    go::{Color, Game, KoRule, Move, Outcome, Position, Setup, Size},
    sgf::{self, Skipped, Unreadable, convert_text, read_each},
};

/// Games that agree for this long are copies of one.
const TELLING_MOVES: usize = 60;

/// A position from a game, with what happened next.
pub struct Sample {
    /// The position, with the next move's colour to play.
    pub position: Position,
    /// The moves that led to it.
    pub moves_before: usize,
    /// The move played, which is never a pass.
    pub played: Move,
    /// All that White receives in the count.
    pub white_bonus: f32,
    /// How the game ended, if that is known.
    pub outcome: Option<Outcome>,
}

impl Sample {
    /// The position's input planes.
    pub fn planes(&self) -> Planes {
        features::encode(&self.position, self.position.legal_points(KoRule::Simple, |_| false))
    }

    /// The game's result for the mover, if that is known: 1, -1, or 0 for a draw.
    pub fn result(&self) -> Option<f32> {
        self.outcome.map(|outcome| outcome.value_for(self.position.to_move()))
    }

    /// The komi, positive when it favours the mover.
    pub fn komi(&self) -> f32 {
        self.position.to_move().komi(self.white_bonus)
    }
}

#[derive(Clone, Copy)]
struct PackedMove(u16);

impl PackedMove {
    fn new(color: Color, choice: Move) -> Self {
        Self((choice.index() as u16) << 1 | color as u16)
    }

    fn unpack(self) -> (Color, Move) {
        let color = if self.0 & 1 == 0 { Color::Black } else { Color::White };
        (color, Move::from_index(usize::from(self.0 >> 1)))
    }
}

struct PackedGame {
    setup: Option<Box<Setup>>,
    moves: Box<[PackedMove]>,
    white_bonus: f32,
    outcome: Option<Outcome>,
}

impl PackedGame {
    fn new(record: sgf::Record, defaults: &Game) -> Result<Self, String> {
        if record.size != Size::FULL {
            return Err(format!("the board is {}, not 19x19", record.size));
        }
        let game = record.game_before(None, defaults).map_err(|error| error.to_string())?;
        Ok(Self {
            setup: game.start().as_setup().map(Box::new),
            moves: game.moves().iter().map(|&(color, to)| PackedMove::new(color, to)).collect(),
            white_bonus: game.white_bonus(),
            outcome: record.outcome,
        })
    }

    fn fingerprint(&self, symmetry: Symmetry) -> u64 {
        let points = self.moves.iter().take(TELLING_MOVES).filter_map(|at| at.unpack().1.point());
        FxBuildHasher.hash_one(points.map(|at| symmetry.image(at.index())).collect::<Vec<_>>())
    }

    /// The indices in `moves` of those that put down a stone.
    fn stone_moves(&self) -> impl Iterator<Item = usize> {
        (0..self.moves.len()).filter(|&index| self.moves[index].unpack().1 != Move::Pass)
    }
}

/// Games, indexed by position.
pub struct Corpus {
    games: Vec<PackedGame>,
    /// For each game, the number of positions in it and in all before it.
    ends: Vec<usize>,
    skipped: Vec<Skipped>,
    empty_board: Position,
}

impl Corpus {
    /// Reads SGF files, collections and folders, in parallel. Of a game with a set-up in its middle,
    /// only the part after that is kept.
    pub fn from_files(paths: &[impl AsRef<Path> + Sync]) -> Result<Self, Unreadable> {
        Ok(Self::index(read_each(paths, PackedGame::new)?))
    }

    /// Reads an SGF collection.
    pub fn from_text(text: &str) -> Result<Self, Unreadable> {
        Ok(Self::index(convert_text("the text", text, &PackedGame::new)?))
    }

    fn index(games: impl IntoIterator<Item = Result<PackedGame, Skipped>>) -> Self {
        let empty_board = Position::new(Size::FULL);
        let mut corpus = Self { games: vec![], ends: vec![], skipped: vec![], empty_board };
        for game in games {
            match game {
                Ok(game) => {
                    corpus.ends.push(corpus.len() + game.stone_moves().count());
                    corpus.games.push(game);
                }
                Err(skipped) => corpus.skipped.push(skipped),
            }
        }
        corpus
    }

    /// Takes out the games that pass `test`, which gets each one's number too.
    fn extract(&mut self, mut test: impl FnMut(usize, &PackedGame) -> bool) -> Self {
        let games = std::mem::take(&mut self.games).into_iter().enumerate();
        let (taken, kept): (Vec<_>, Vec<_>) = games.partition(|(number, game)| test(*number, game));
        let [taken, kept] =
            [taken, kept].map(|games| Self::index(games.into_iter().map(|at| Ok(at.1))));
        (self.games, self.ends) = (kept.games, kept.ends);
        taken
    }

    /// Takes out the first of every `step` games.
    pub fn hold_out(&mut self, step: usize) -> Self {
        self.extract(|number, _| number % step.max(1) == 0)
    }

    /// Drops each game that begins as one of `other`'s does, under any symmetry. Returns how many.
    pub fn remove_games_of(&mut self, other: &Self) -> usize {
        let turned = |game| Symmetry::all().map(move |turn| PackedGame::fingerprint(game, turn));
        let known: FxHashSet<u64> = other.games.iter().flat_map(turned).collect();
        self.extract(|_, game| known.contains(&game.fingerprint(Symmetry::IDENTITY))).games.len()
    }

    /// The games that were unreadable, illegal or not 19x19.
    pub fn skipped(&self) -> &[Skipped] {
        &self.skipped
    }

    /// The number of positions.
    pub fn len(&self) -> usize {
        self.ends.last().copied().unwrap_or(0)
    }

    /// Whether there are no positions.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// For each game, one more than the index of its last position.
    pub fn game_ends(&self) -> &[usize] {
        &self.ends
    }

    /// Up to `limit` indices, evenly spread over all positions.
    pub fn spread(&self, limit: usize) -> Vec<usize> {
        let count = limit.min(self.len());
        let middle =
            |step: usize| (2 * step + 1) as u128 * self.len() as u128 / (2 * count) as u128;
        (0..count).map(|step| middle(step) as usize).collect()
    }

    /// The game that holds a position, and how many of its moves come before it.
    fn locate(&self, index: usize) -> Option<(&PackedGame, usize)> {
        let number = self.ends.partition_point(|&end| end <= index);
        let first = number.checked_sub(1).map_or(0, |previous| self.ends[previous]);
        let game = self.games.get(number)?;
        Some((game, game.stone_moves().nth(index - first)?))
    }

    fn start(&self, game: &PackedGame) -> Option<Position> {
        match &game.setup {
            Some(setup) => self.empty_board.with_setup(setup).ok(),
            None => Some(self.empty_board.clone()),
        }
    }

    /// One game's first position, and its moves.
    pub fn game(&self, number: usize) -> Option<(Position, impl Iterator<Item = (Color, Move)>)> {
        let game = self.games.get(number)?;
        Some((self.start(game)?, game.moves.iter().map(|packed| packed.unpack())))
    }

    /// Whose turn it is in a position.
    pub fn mover(&self, index: usize) -> Option<Color> {
        self.locate(index).map(|(game, before)| game.moves[before].unpack().0)
    }

    /// The position at the end of one game.
    pub fn last_position(&self, number: usize) -> Option<Position> {
        let game = self.games.get(number)?;
        self.after(game, game.moves.len())
    }

    fn after(&self, game: &PackedGame, moves: usize) -> Option<Position> {
        let mut position = self.start(game)?;
        for (color, choice) in game.moves[..moves].iter().map(|packed| packed.unpack()) {
            position.set_to_move(color);
            position.play_legal(choice);
        }
        Some(position)
    }

    /// The position with this index, if it is below [`Corpus::len`].
    pub fn sample(&self, index: usize) -> Option<Sample> {
        let (game, before) = self.locate(index)?;
        let mut position = self.after(game, before)?;
        let (color, played) = game.moves[before].unpack();
        position.set_to_move(color);
        Some(Sample {
            position,
            moves_before: before,
            played,
            white_bonus: game.white_bonus,
            outcome: game.outcome,
        })
    }

    /// The set-up and the moves that lead to a position, and the move played in it.
    pub fn record(&self, index: usize) -> Option<sgf::Record> {
        let (game, before) = self.locate(index)?;
        let moves = game.moves[..=before].iter().map(|packed| packed.unpack());
        let moves = moves.map(|(color, choice)| sgf::Step::Play(color, choice));
        let steps = game.setup.clone().map(sgf::Step::Setup).into_iter().chain(moves).collect();
        Some(sgf::Record { steps, ..sgf::Record::new(Size::FULL) })
    }
}
