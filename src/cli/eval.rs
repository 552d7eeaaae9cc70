//! `hayago eval`.

use std::{fmt::Write, num::NonZero, path::PathBuf};

use anyhow::{Context, Result, ensure};
use clap::Args;
use crate::{
    go::{Game, Point, Size},
    net::{Input, Runner},
    rollout::Survey,
    sgf,
};
use rand::SeedableRng;
use rand_xoshiro::Xoshiro256PlusPlus;
use serde_json::json;

use super::{Options, log, print};

const MOVES_SHOWN: usize = 10;
const ROLLOUTS: usize = 1000;

#[derive(Args)]
pub struct Arguments {
    /// An SGF file; its first game is read
    file: PathBuf,
    /// The position before this move, counted from 1 [default: the end]
    #[arg(long = "move", value_name = "N")]
    number: Option<NonZero<usize>>,
    /// Also give the packed input planes
    #[arg(long)]
    planes: bool,
    /// Also give the ownership, the expected lead and the dead stones, by rollouts
    #[arg(long)]
    ownership: bool,
}

pub fn run(arguments: &Arguments, options: &Options) -> Result<()> {
    let game = sgf::read_first(&arguments.file)
        .and_then(|record| {
            record.game_before(arguments.number.map(NonZero::get), &Game::new(Size::FULL))
        })
        .with_context(|| format!("cannot load {}", arguments.file.display()))?;
    let (size, mover) = (game.position().size(), game.position().to_move());
    if size != Size::FULL {
        log(format_args!("the network knows only 19x19; this {size} board fills its top left"));
    }
    let (network, input) = (options.source(None)?, Input::of(&game));
    let output = Runner::with_batch(options.backend(&network)?.as_ref(), 1)?.evaluate(&[input])?[0];
    ensure!(output.is_finite(), "the network's output is not finite");
    let policy = network.summary().has_policy.then_some(&output.policy[..]);
    let value = network.summary().has_value.then_some(output.value);

    let mut json = json!({ "to_move": mover.letter(), "policy": policy, "value": value });
    let mut text = format!("{mover:?} to move, komi {}", game.white_bonus());
    if let Some(value) = value {
        write!(text, "\nvalue {value:+.3}: {mover:?} wins {:.1}%", 50.0 * (value + 1.0))?;
    }
    if let Some(policy) = policy {
        let mut points: Vec<Point> = game.legal_points().iter().collect();
        points.sort_by(|a, b| policy[b.index()].total_cmp(&policy[a.index()]));
        for point in points.iter().take(MOVES_SHOWN) {
            write!(text, "\n{:>4} {:5.1}%", point.name(size), 100.0 * policy[point.index()])?;
        }
    }
    if arguments.ownership {
        let (patterns, mut random) =
            (options.patterns(None)?, Xoshiro256PlusPlus::seed_from_u64(options.seed()));
        let mut survey = Survey::new(&patterns, game.position());
        survey.extend_to(ROLLOUTS, &mut random);
        let (statuses, lead) = (survey.statuses(), survey.expected_lead(&game));
        let [dead, seki] = [statuses.dead, statuses.seki]
            .map(|stones| stones.iter().map(|stone| stone.name(size)).collect::<Vec<_>>());
        json["ownership"] = Size::FULL.points().map(|point| survey.ownership(point)).collect();
        (json["lead"], json["dead"], json["seki"]) = (json!(lead), json!(dead), json!(seki));
        write!(
            text,
            "\nBlack's lead {lead:+.1}\ndead: {}\nseki: {}",
            dead.join(" "),
            seki.join(" ")
        )?;
        for point in size.points() {
            let separator = if point.column() == 0 { '\n' } else { ' ' };
            write!(text, "{separator}{:+4.0}", 100.0 * survey.ownership(point))?;
        }
    }
    if arguments.planes {
        json["planes"] = json!(input.planes[..]);
        for point in size.points() {
            let separator = if point.column() == 0 { '\n' } else { ' ' };
            write!(text, "{separator}{:013x}", input.planes[point.index()])?;
        }
    }
    print(options, &json, text)
}
