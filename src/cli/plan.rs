//! From the arguments of `hayago match` to the match that they describe.

use std::{
    path::{Path, PathBuf},
    time::Duration,
};

use crate::{
    engine::{Files, Player, Settings, Strategy},
    go::{Game, MAX_MOVES, Scoring, Size},
    matches::{Checksums, Match, Openings, Schedule},
    search::{Method, Models, Puct},
    setup::Stable,
    sgf,
};
use anyhow::{Context, Result, anyhow, ensure};
use clap::{Args, value_parser};

use super::{
    options::{Options, Rules},
    or_skip,
};

const DEFAULT_PLAYERS: [&str; 2] = ["visits=64", "policy"];
const MAX_PLAYERS: usize = 64;
const MAX_GAMES: usize = 10_000_000;
const DRAWN_MOVES: usize = 8;

#[derive(Args)]
pub struct Terms {
    /// Two or more of: policy, paper, uct, random, gtp:COMMAND, or key=value,... with visits,
    /// seconds, clock, lambda, weights, name and more [default: visits=64 policy]
    #[arg(value_name = "PLAYER")]
    players: Vec<Player>,
    /// Games between each two players, with colours alternating [default: 6; with --sprt, 100000]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..=MAX_GAMES as i64))]
    games: Option<u32>,
    /// The first player meets each of the others, in place of a round robin
    #[arg(long)]
    gauntlet: bool,
    /// The board's side
    #[arg(long, value_name = "N", default_value = "19")]
    size: usize,
    #[command(flatten)]
    rules: Rules,
    /// Black's stones on the star points; the komi is then 0.5 unless it is given
    #[arg(long, value_name = "N", conflicts_with = "book")]
    handicap: Option<usize>,
    /// Take the openings in turn from the games of this SGF file or folder
    #[arg(long, value_name = "FILE")]
    book: Option<PathBuf>,
    /// The length of an opening [default: 8 drawn from the policy, or all of a book's game]
    #[arg(long, value_name = "N")]
    opening_moves: Option<usize>,
    /// Score a game as it stands after this many moves [default: three for each point]
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(1..=MAX_MOVES as i64))]
    max_moves: Option<u16>,
    /// Seconds after which an outside engine that is not on a clock has hung
    #[arg(long, value_name = "SECONDS", default_value = "60", value_parser = timeout)]
    timeout: Duration,
}

fn timeout(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.parse().ok().filter(|&seconds| seconds > 0.0);
    seconds
        .and_then(|seconds| Duration::try_from_secs_f64(seconds).ok())
        .ok_or("not a time above 0")
}

/// A player as format 1 of the folder meant it, whatever the defaults are now.
fn without_rollouts(player: &Player) -> Result<Player> {
    let puct = Puct { exploration: 2.0, first_play_penalty: 0.3, virtual_loss: 1.0, lambda: 0.0 };
    let method = Method { puct, temperature: 1.0, ..Method::default() };
    Player::parse(&player.spelling, Settings { method, ..Settings::default() })
        .map_err(|cause| anyhow!(cause))
}

/// The first `rounds` openings, and the checksum of them all.
fn read_book(
    path: &Path,
    start: &Game,
    moves: Option<usize>,
    rounds: usize,
) -> Result<(Vec<Game>, u32)> {
    let opening = |record: sgf::Record, _: &Game| {
        let before = moves.map(|moves| moves.saturating_add(1));
        let mut game = record.game_before(before, start).map_err(|cause| cause.to_string())?;
        let (size, wanted) = (game.position().size(), start.position().size());
        if size != wanted {
            return Err(format!("the board is {size}, not {wanted}"));
        } else if game.position().passes() > 1 {
            return Err("the game is over; --opening-moves takes its start".into());
        }
        game.set_komi(start.komi());
        // As a record, which is a small part of a game's size.
        Ok(sgf::Record::of(&game))
    };
    let (mut games, mut checksum) = (Vec::new(), crc32fast::Hasher::new());
    for record in sgf::read_each(&[path], opening)?.into_iter().filter_map(or_skip) {
        // Of the moves alone, so that a book may be saved again with other line ends or comments.
        checksum.update(record.to_string().split_once("SZ[").unwrap_or_default().1.as_bytes());
        if games.len() < rounds {
            games.push(record.game_before(None, start)?);
        }
    }
    ensure!(!games.is_empty(), "it has no game that can be used");
    Ok((games, checksum.finalize()))
}

impl Terms {
    /// With `is_tested`, an SPRT will end the match. With `is_old`, it is to continue in a folder
    /// of format 1.
    pub fn plan(
        &self,
        stable: &mut Stable,
        options: &Options,
        is_tested: bool,
        is_old: bool,
    ) -> Result<(Match, Checksums)> {
        let mut players = self.players.clone();
        if players.is_empty() {
            players.extend(DEFAULT_PLAYERS.iter().filter_map(|spelling| spelling.parse().ok()));
        }
        ensure!(players.len() > 1, "a match takes at least two players, not {}", players.len());
        ensure!(players.len() <= MAX_PLAYERS, "a match takes at most {MAX_PLAYERS} players");
        let games = self.games.map_or(if is_tested { 100_000 } else { 6 }, |games| games as usize);
        let schedule = Schedule::new(players.len(), self.gauntlet, games);
        ensure!(
            games * schedule.pairings().len() <= MAX_GAMES,
            "a match has at most {MAX_GAMES} games in all"
        );

        let size = Size::new(self.size)?;
        let mut start = self.rules.game(size);
        start.start_with(self.handicap.unwrap_or(0), self.rules.komi)?;
        if is_old {
            players = players.iter().map(without_rollouts).collect::<Result<_>>()?;
            if start.scoring() == Scoring::Chinese {
                start.set_scoring(Scoring::TrompTaylor);
            }
        }

        let (patterns, mut book) = (stable.patterns(None)?, None);
        let openings = match (&self.book, self.opening_moves.unwrap_or(DRAWN_MOVES)) {
            (Some(path), _) => {
                let read = read_book(path, &start, self.opening_moves, games.div_ceil(2));
                let (games, checksum) =
                    read.with_context(|| format!("cannot use {}", path.display()))?;
                book = Some(checksum);
                Openings::Book(games)
            }
            (None, 0) => Openings::None,
            (None, moves) => {
                Openings::Drawn(moves, stable.models(&Settings::policy(), &Files::default())?)
            }
        };
        let equip = |player: Player| {
            let models = match &player.strategy {
                Strategy::Engine(settings, files) => stable.models(settings, files)?,
                _ => Models::new(patterns.clone()),
            };
            Ok((player, models))
        };
        let players = players.into_iter().map(equip).collect::<Result<_>>()?;
        let max_moves = self.max_moves.map_or(3 * size.side().pow(2), usize::from);
        let plan = Match {
            players,
            schedule,
            start,
            openings,
            patterns,
            max_moves,
            timeout: self.timeout,
            seed: options.seed(),
        };
        Ok((
            plan,
            Checksums {
                weights: stable.network_checksums(),
                patterns: stable.pattern_checksums(),
                book,
            },
        ))
    }
}
