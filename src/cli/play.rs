//! `hayago match`.

use std::{
    fmt::Write,
    path::PathBuf,
    sync::{Mutex, PoisonError},
    time::{Duration, Instant},
};

use anyhow::{Result, bail};
use clap::{Args, value_parser};
use hayago::{
    go::{MAX_MOVES, Size},
    matches::{Finished, Folder, Match, Player, Resources, Score},
};
use serde_json::{Value, json};

use super::{
    log,
    options::{Options, Rules, require_heads},
    print, progress_bar,
};

const DEFAULT_PLAYERS: [&str; 2] = ["visits=64", "policy"];

#[derive(Args)]
pub struct Arguments {
    /// Two of: policy, random, or key=value,... with visits, cpuct, fpu, virtual-loss, resign and
    /// name [default: visits=64 policy]
    #[arg(value_name = "PLAYER")]
    players: Vec<Player>,
    /// Games to play, with colours alternating
    #[arg(long, value_name = "N", default_value = "6", value_parser = value_parser!(u32).range(1..=10_000_000))]
    games: u32,
    /// Save one SGF a game here; the same command again resumes
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// The board's side
    #[arg(long, value_name = "N", default_value = "19")]
    size: usize,
    #[command(flatten)]
    rules: Rules,
    /// Moves at the start that are drawn from the policy, so that games differ
    #[arg(long, value_name = "N", default_value = "8")]
    opening_moves: usize,
    /// Count a game as it stands after this many moves [default: three for each point]
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(1..=MAX_MOVES as i64))]
    max_moves: Option<u16>,
}

impl Arguments {
    fn plan(&self, options: &Options) -> Result<Match> {
        let players = match &self.players[..] {
            [] => DEFAULT_PLAYERS
                .map(str::parse::<Player>)
                .map(|player| player.expect("valid defaults")),
            [first, second] => [first.clone(), second.clone()],
            others => bail!("a match takes two players, not {}", others.len()),
        };
        let size = Size::new(self.size)?;
        Ok(Match {
            players,
            size,
            komi: self.rules.komi,
            ko_rule: self.rules.ko,
            opening_moves: self.opening_moves,
            max_moves: self.max_moves.map_or(3 * size.side().pow(2), usize::from),
            seed: options.seed(),
        })
    }
}

/// The score includes resumed games; the rest is of this run alone.
#[derive(Default)]
struct Tally {
    score: Score,
    played: usize,
    moves: usize,
    first_move: Option<Duration>,
}

impl Tally {
    fn add(&mut self, game: &Finished) {
        self.score.add(game.number, game.record.outcome);
        self.played += 1;
        self.moves += game.record.moves().count();
        self.first_move =
            Some(self.first_move.map_or(game.first_move, |first| first.min(game.first_move)));
    }
}

pub fn run(arguments: &Arguments, options: &Options) -> Result<()> {
    let (json, text) = play(arguments, options)?;
    print(options, &json, text)
}

/// The match's summary as JSON and as text.
pub fn play(arguments: &Arguments, options: &Options) -> Result<(Value, String)> {
    let launched = Instant::now();
    let (plan, network) = (arguments.plan(options)?, options.network()?);
    plan.players.iter().try_for_each(|player| require_heads(&network, player.visits()))?;
    if plan.size != Size::FULL {
        log(format_args!("the network knows only 19x19, and plays weakly on {}", plan.size));
    }
    let backend = options.backend(&network)?;
    let evaluator = options.evaluator(backend.as_ref(), plan.seed)?;
    let folder = arguments
        .out
        .as_ref()
        .map(|path| Folder::open(path, &plan, network.checksum()))
        .transpose()?;

    let (mut tally, mut numbers) = (Tally::default(), Vec::new());
    for number in 0..arguments.games as usize {
        match folder.as_ref().map(|folder| folder.outcome(number)).transpose()?.flatten() {
            Some(outcome) => tally.score.add(number, Some(outcome)),
            None => numbers.push(number),
        }
    }
    let (tally, bar, started) = (Mutex::new(tally), progress_bar(numbers.len())?, Instant::now());
    bar.enable_steady_tick(Duration::from_secs(1));
    let resources = Resources { threads: options.threads(), tree_bytes: options.tree_bytes() };
    plan.play(&numbers, &evaluator, resources, |game| {
        folder.as_ref().map_or(Ok(()), |folder| folder.save(&game))?;
        let mut tally = tally.lock().unwrap_or_else(PoisonError::into_inner);
        tally.add(&game);
        bar.set_message(format!("score {}-{}", tally.score.wins[0], tally.score.wins[1]));
        bar.inc(1);
        Ok(())
    })?;
    let seconds = started.elapsed().as_secs_f64();
    drop(bar);

    let Tally { score, played, moves, first_move } =
        tally.into_inner().unwrap_or_else(PoisonError::into_inner);
    let (game_rate, evaluation_rate) =
        (played as f64 / seconds, evaluator.computed() as f64 / seconds);
    let players =
        [0, 1].map(|index| json!({ "name": plan.players[index].name, "wins": score.wins[index] }));
    let json = json!({
        "players": players,
        "draws": score.draws,
        "games": score.games(),
        "games_played": played,
        "moves": moves,
        "seconds": seconds,
        "first_move_seconds": first_move.map(|after| (started - launched + after).as_secs_f64()),
        "games_per_second": game_rate,
        "evaluations": evaluator.computed(),
        "evaluations_per_second": evaluation_rate,
        "backend": backend.capabilities(),
    });
    let mut text = String::new();
    let width = plan.players.iter().map(|player| player.name.chars().count()).max().unwrap_or(0);
    for (player, wins) in plan.players.iter().zip(score.wins) {
        let share = 100.0 * wins as f64 / score.games() as f64;
        writeln!(text, "{:width$}  won {wins} of {} ({share:.1}%)", player.name, score.games())?;
    }
    if score.draws > 0 {
        writeln!(text, "{} drawn", score.draws)?;
    }
    write!(text, "{played} games and {moves} moves played in {seconds:.1} s: ")?;
    write!(text, "{game_rate:.2} games/s, {evaluation_rate:.0} evaluations/s")?;
    Ok((json, text))
}
