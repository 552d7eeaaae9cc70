//! The pictures of `hayago eval`.

use std::str::FromStr;

use anyhow::{Context, Result, ensure};

use super::{Options, log};
use crate::{
    analysis::Surveyor,
    engine::Settings,
    eval::Hardware,
    features::plane,
    go::{Game, Move, Point, Size},
    net::{Backend, Input, Output, Runner, reference},
    render::{Picture, Scale},
    search::{Candidate, Method, Models, Report, Search},
    setup::{Source, Stable},
};

const NAMES: &str = "policy, figure, successors, values, rollouts, priors, visits, variation, \
    ownership, plane:N, layer:N or layer:N:FILTER";

#[derive(Clone, Copy, PartialEq)]
pub enum View {
    Policy,
    /// The six that follow, as in the paper.
    Figure,
    Successors,
    Values,
    Rollouts,
    Priors,
    Visits,
    Variation,
    Ownership,
    Plane(u32),
    Layer(usize, Option<usize>),
}

impl FromStr for View {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let view = || {
            Some(match text.split(':').collect::<Vec<_>>()[..] {
                ["policy"] => Self::Policy,
                ["figure"] => Self::Figure,
                ["successors"] => Self::Successors,
                ["values"] => Self::Values,
                ["rollouts"] => Self::Rollouts,
                ["priors"] => Self::Priors,
                ["visits"] => Self::Visits,
                ["variation"] => Self::Variation,
                ["ownership"] => Self::Ownership,
                ["plane", number] => Self::Plane(number.parse().ok()?),
                ["layer", number] => Self::Layer(number.parse().ok()?, None),
                ["layer", number, filter] => {
                    Self::Layer(number.parse().ok()?, Some(filter.parse().ok()?))
                }
                _ => return None,
            })
        };
        view().ok_or_else(|| format!("not {NAMES}"))
    }
}

/// A position, and what it takes to draw any view of it.
pub struct Studio<'a> {
    pub options: &'a Options,
    pub game: &'a Game,
    pub source: &'a Source,
    pub hardware: Hardware,
    /// With the temperature and the symmetries that were asked for.
    pub output: Output,
    pub visits: u32,
    /// Made for the first view that needs it.
    pub searched: Option<(Report, Vec<Move>)>,
}

fn winrate(value: f32) -> f32 {
    (1.0 + value) / 2.0
}

impl Studio<'_> {
    fn backend(&self) -> &dyn Backend {
        self.hardware.0[0][0].as_ref()
    }

    fn search(&mut self) -> Result<&(Report, Vec<Move>)> {
        let (options, summary) = (self.options, self.source.summary());
        if self.searched.is_none() {
            Stable::check_heads(&Settings::default(), summary, summary)?;
            log(format_args!("searching {} visits", self.visits));
            let evaluator = self.hardware.evaluator(
                options.threads(),
                options.cache_bytes(),
                options.seed(),
            )?;
            let models = Models::new(options.patterns(None)?);
            let mut search =
                Search::new(Method::default(), models, options.tree_bytes(), options.seed())?;
            search.start(self.game, None, Some(self.visits));
            search.run(&evaluator, options.threads(), |_| true)?;
            let report = search.report();
            let variation = report.candidates.first().map(|best| search.variation(best.choice));
            self.searched = Some((report, variation.unwrap_or_default()));
        }
        self.searched.as_ref().context("there was no search")
    }

    fn of_search(
        &mut self,
        title: &str,
        scale: Scale,
        number: impl Fn(&Candidate, f32) -> Option<f32>,
    ) -> Result<Picture> {
        let (report, _) = self.search()?;
        let at = |point| report.candidates.iter().find(|found| found.choice == Move::Play(point));
        Ok(Picture::new(title, scale, |point| number(at(point)?, report.visits as f32)))
    }

    fn successors(&self) -> Result<Picture> {
        ensure!(self.source.summary().has_value, "these weights have no value head");
        let (mut points, mut inputs) = (Vec::new(), Vec::new());
        for point in self.game.legal_points().iter() {
            let mut after = self.game.clone();
            after.play(after.position().to_move(), Move::Play(point))?;
            points.push(point);
            inputs.push(Input::of(&after));
        }
        let outputs = Runner::new(self.backend())?.evaluate(&inputs)?;
        let number = |point| Some(winrate(-outputs[points.binary_search(&point).ok()?].value));
        Ok(Picture::new("Win rate after each move, by the value head", Scale::Winrates, number))
    }

    fn layer(&self, layer: usize, filter: Option<usize>) -> Result<Picture> {
        let Source::Local(network) = self.source else {
            anyhow::bail!("a server does not show its layers")
        };
        let (layers, filters) = (network.summary().layers, network.filters());
        ensure!(layer < layers, "the layers are 0 to {}", layers - 1);
        ensure!(filter < Some(filters), "the filters are 0 to {}", filters - 1);
        let activations = reference::activations(network, &Input::of(self.game), layer + 1);
        let number = |point: Point| {
            let all = &activations[point.index() * filters..][..filters];
            Some(
                filter
                    .map_or_else(|| all.iter().sum::<f32>() / filters as f32, |filter| all[filter]),
            )
        };
        let which =
            filter.map_or("the mean of its filters".into(), |filter| format!("filter {filter}"));
        Ok(Picture::new(format!("Layer {layer}, {which}"), Scale::Amounts, number))
    }

    pub fn draw(&mut self, view: View) -> Result<Vec<Picture>> {
        use View::*;
        let picture = match view {
            Figure => {
                let views = [Successors, Values, Rollouts, Priors, Visits, Variation];
                return Ok(views
                    .into_iter()
                    .map(|view| self.draw(view))
                    .collect::<Result<Vec<_>>>()?
                    .concat());
            }
            Policy => Picture::new("Policy, in percent", Scale::Shares, |at| {
                Some(self.output.policy[at.index()])
            }),
            Successors => self.successors()?,
            Values => self.of_search(
                "Win rate in the search, by the value head",
                Scale::Winrates,
                |found, _| found.network_value.map(winrate),
            )?,
            Rollouts => self.of_search(
                "Win rate in the search, by rollouts",
                Scale::Winrates,
                |found, _| found.rollout_value.map(winrate),
            )?,
            Priors => {
                self.of_search("Priors, in percent", Scale::Shares, |found, _| Some(found.prior))?
            }
            Visits => self.of_search("Visits, in percent", Scale::Shares, |found, all| {
                Some(found.visits as f32 / all)
            })?,
            Variation => Picture {
                variation: self.search()?.1.clone(),
                ..Picture::new("Principal variation", Scale::Amounts, |_| None)
            },
            Ownership => {
                let estimate =
                    Surveyor::new(self.options.patterns(None)?.into())?.estimate(self.game);
                let by = if self.game.position().size() == Size::FULL {
                    "the embedded network"
                } else {
                    "rollouts"
                };
                let title = format!("Ownership by {by}; Black's lead {:+.1}", estimate.lead);
                Picture::new(title, Scale::Ownership, |at| Some(estimate.ownership[at.index()]))
            }
            Plane(number) => {
                ensure!(
                    (number as usize) < plane::COUNT,
                    "the planes are 0 to {}",
                    plane::COUNT - 1
                );
                let planes = Input::of(self.game).planes;
                let bit = |at: Point| Some((planes[at.index()] >> number & 1) as f32);
                Picture::new(format!("Input plane {number}"), Scale::Amounts, bit)
            }
            Layer(layer, filter) => self.layer(layer, filter)?,
        };
        Ok(vec![picture])
    }
}
