//! `hayago eval`.

use std::{fmt::Write, num::NonZero, path::PathBuf};

use anyhow::{Result, ensure};
use clap::Args;
use rand::SeedableRng;
use rand_xoshiro::Xoshiro256PlusPlus;
use serde_json::{Value, json};

use super::{
    Options, log,
    options::{GameFile, within},
    print, save,
    views::{Studio, View},
};
use crate::{
    eval::{Hardware, raised},
    features::Symmetry,
    go::{Game, Point, Size},
    net::{Backend, Input, Output, Runner},
    render,
    rollout::Survey,
};

const MOVES_SHOWN: usize = 10;
const ROLLOUTS: usize = 1000;

#[derive(Args)]
pub struct Arguments {
    #[command(flatten)]
    file: GameFile,
    /// The position before this move, counted from 1 [default: the end]
    #[arg(long = "move", value_name = "N")]
    number: Option<NonZero<usize>>,
    /// Also give the packed input planes
    #[arg(long)]
    planes: bool,
    /// Also give the ownership, the expected lead and the dead stones, by rollouts
    #[arg(long)]
    ownership: bool,
    /// What to draw: policy, ownership, plane:N, layer:N, layer:N:FILTER; or figure, which is
    /// successors, values, rollouts, priors, visits and variation [default: policy]
    #[arg(long, value_name = "VIEW,...", value_delimiter = ',')]
    view: Vec<View>,
    /// Also write the pictures to this file
    #[arg(long, value_name = "FILE")]
    svg: Option<PathBuf>,
    /// Raise the policy to one over this
    #[arg(long, value_name = "T", default_value = "1", value_parser = |text: &str| within(text, 0.01_f32..=100.0))]
    temperature: f32,
    /// Average the policy and the value over the 8 symmetries
    #[arg(long)]
    symmetries: bool,
    /// For the views that need a search
    #[arg(long, value_name = "N", default_value = "1600", value_parser = super::options::visits)]
    visits: u32,
}

fn evaluate(arguments: &Arguments, backend: &dyn Backend, input: &Input) -> Result<Output> {
    let symmetries: Vec<_> =
        Symmetry::all().take(if arguments.symmetries { 8 } else { 1 }).collect();
    let inputs: Vec<Input> = symmetries.iter().map(|&symmetry| input.turned(symmetry)).collect();
    let outputs = Runner::with_batch(backend, inputs.len())?.evaluate(&inputs)?;
    let mean = Output::mean(symmetries.into_iter().zip(&outputs));
    ensure!(mean.is_finite(), "the network's output is not finite");
    Ok(Output { policy: raised(&mean.policy, arguments.temperature), ..mean })
}

fn add_survey(game: &Game, options: &Options, json: &mut Value, text: &mut String) -> Result<()> {
    let size = game.position().size();
    let (patterns, mut random) =
        (options.patterns(None)?, Xoshiro256PlusPlus::seed_from_u64(options.seed()));
    let mut survey = Survey::new(&patterns, game.position());
    survey.extend_to(ROLLOUTS, &mut random);
    let (statuses, lead) = (survey.statuses(), survey.expected_lead(game));
    let [dead, seki] = [statuses.dead, statuses.seki]
        .map(|stones| stones.iter().map(|stone| stone.name(size)).collect::<Vec<_>>());
    json["ownership"] = Size::FULL.points().map(|point| survey.ownership(point)).collect();
    (json["lead"], json["dead"], json["seki"]) = (json!(lead), json!(dead), json!(seki));
    write!(text, "\nBlack's lead {lead:+.1}\ndead: {}\nseki: {}", dead.join(" "), seki.join(" "))?;
    for point in size.points() {
        let separator = if point.column() == 0 { '\n' } else { ' ' };
        write!(text, "{separator}{:+4.0}", 100.0 * survey.ownership(point))?;
    }
    Ok(())
}

pub fn run(arguments: &Arguments, options: &Options) -> Result<()> {
    let before = arguments.number.map(NonZero::get);
    let game =
        arguments.file.read(|record| Ok(record.game_before(before, &Game::new(Size::FULL))?))?;
    arguments.svg.iter().try_for_each(|path| arguments.file.check_is_not(path))?;
    let (size, mover) = (game.position().size(), game.position().to_move());
    if size != Size::FULL {
        log(format_args!("the network knows only 19x19; this {size} board fills its top left"));
    }
    let (source, input) = (options.source(None)?, Input::of(&game));
    let backend = options.backend(&source)?;
    let output = evaluate(arguments, backend.as_ref(), &input)?;
    let policy = source.summary().has_policy.then_some(&output.policy[..]);
    let value = source.summary().has_value.then_some(output.value);

    let (hardware, visits) = (Hardware(vec![vec![backend]]), arguments.visits);
    let mut studio =
        Studio { options, game: &game, source: &source, hardware, output, visits, searched: None };
    let views = if arguments.view.is_empty() { &[View::Policy] } else { &arguments.view[..] };
    let pictures =
        views.iter().map(|&view| studio.draw(view)).collect::<Result<Vec<_>>>()?.concat();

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
        add_survey(&game, options, &mut json, &mut text)?;
    }
    if arguments.planes {
        json["planes"] = json!(input.planes[..]);
        for point in size.points() {
            let separator = if point.column() == 0 { '\n' } else { ' ' };
            write!(text, "{separator}{:013x}", input.planes[point.index()])?;
        }
    }
    for picture in &pictures {
        write!(text, "\n\n{}", render::terminal(game.position(), picture))?;
    }
    if !arguments.view.is_empty() {
        let view = |picture: &render::Picture| {
            let variation: Vec<_> =
                picture.variation.iter().map(|choice| choice.name(size)).collect();
            json!({ "title": picture.title, "numbers": picture.numbers, "variation": variation })
        };
        json["views"] = pictures.iter().map(view).collect();
    }
    if let Some(path) = &arguments.svg {
        save(path, render::svg(game.position(), &pictures))?;
    }
    print(options, &json, text)
}
