//! Who will own each point, and by how much Black leads.

use std::sync::Arc;

use rand::SeedableRng;
use rand_xoshiro::Xoshiro256PlusPlus;

use crate::{
    cpu::{CpuBackend, Kernel},
    features::{self, Symmetry},
    go::{Game, POINTS, Position, Size},
    net::{Input, Network, Precision},
    rollout::{Patterns, Survey},
};

const ROLLOUTS: usize = 200;
/// Two opposite ones take out much of the noise of one.
const SYMMETRIES: [u64; 2] = [0, 7];
/// Beyond this, a value says only that the game is decided, and not by how much.
const TELLING_VALUE: f32 = 0.85;
/// From this value to that one, the ownership takes over the telling of the lead.
const CLEAR_VALUE: f32 = 0.6;
/// The points that one unit of atanh(value) is worth on 19x19: when it is empty, and from two fifths
/// full. They are the slopes of the embedded network's ownership in professional games.
const POINTS_PER_UNIT: [f32; 2] = [32.0, 22.0];

/// One position, without any search.
#[derive(Clone, Debug)]
pub struct Estimate {
    /// By [`Point::index`](crate::go::Point::index), from 1 for Black to -1 for White.
    pub ownership: [f32; POINTS],
    /// Black's.
    pub lead: f32,
    /// Black's value that goes with that lead, if there is one.
    value: Option<f32>,
}

/// Gives a position's estimate. That costs two evaluations on the CPU, so it is asked only if need be.
pub type Estimator<'a> = &'a dyn Fn() -> &'a Estimate;

/// Black's lead in `position` for each value that a search finds for Black, given its root's.
///
/// The search knows no score. In a close game its value stands for one, and is steadier from move
/// to move than the ownership. Otherwise it only moves the ownership's lead.
pub(super) fn leads(
    position: &Position,
    root_value: f32,
    estimate: Estimator,
) -> impl Fn(f32) -> f32 + use<> {
    let filled = 1.0 - position.empty().len() as f32 / position.board().len() as f32;
    let [early, late] = POINTS_PER_UNIT.map(|points| points * position.size().side() as f32 / 19.0);
    let unit = early + (late - early) * (2.5 * filled).min(1.0);
    let points = move |value: f32| unit * value.clamp(-TELLING_VALUE, TELLING_VALUE).atanh();
    let trust = match position.size() {
        Size::FULL => ((root_value.abs() - CLEAR_VALUE) / (TELLING_VALUE - CLEAR_VALUE)).min(1.0),
        _ => 1.0,
    };
    let beyond =
        |found: &Estimate| trust * (found.lead - points(found.value.unwrap_or(root_value)));
    let offset = if trust > 0.0 { beyond(estimate()) } else { 0.0 };
    move |value| points(value) + offset
}

/// Estimates with the embedded network's ownership plane on the CPU, whichever network searches: no
/// back end returns that plane, and another network's need not be trained. Other boards than 19x19
/// get rollouts.
pub struct Surveyor {
    backend: CpuBackend,
    /// For each filter, and a bias.
    plane: (Vec<f32>, f32),
    patterns: Arc<Patterns>,
}

impl Surveyor {
    /// Loads the embedded network.
    pub fn new(patterns: Arc<Patterns>) -> anyhow::Result<Self> {
        let network = Network::embedded()?;
        let kernel = Kernel::choose(&network, None, None)?;
        let plane = network.ownership_plane(kernel.precision() == Precision::Int8);
        let plane =
            plane.ok_or_else(|| anyhow::anyhow!("the embedded network has no value head"))?;
        Ok(Self { backend: CpuBackend::new(&network, kernel, 1)?, plane, patterns })
    }

    /// The same for the same game.
    pub fn estimate(&self, game: &Game) -> Estimate {
        let (position, size) = (game.position(), game.position().size());
        let mut estimate = Estimate { ownership: [0.0; POINTS], lead: 0.0, value: None };
        if size != Size::FULL {
            let mut survey = Survey::new(&self.patterns, position);
            survey.extend_to(ROLLOUTS, &mut Xoshiro256PlusPlus::seed_from_u64(0));
            size.points()
                .for_each(|point| estimate.ownership[point.index()] = survey.ownership(point));
            return Estimate { lead: survey.expected_lead(game), ..estimate };
        }
        let (mover, bonus) = (position.to_move(), game.area_bonus(position));
        let planes = features::encode(position, game.legal_points());
        let share = mover.sign() / SYMMETRIES.len() as f32;
        for symmetry in SYMMETRIES.map(Symmetry::from_bits) {
            let (output, tower) =
                self.backend.inspect(&Input::new(symmetry.apply(&planes), mover.komi(bonus)));
            *estimate.value.get_or_insert(0.0) += share * output.value;
            let (weights, bias) = &self.plane;
            for (point, owner) in estimate.ownership.iter_mut().enumerate() {
                let activations = &tower[symmetry.image(point) * weights.len()..];
                let sum: f32 = activations.iter().zip(weights).map(|(x, weight)| x * weight).sum();
                *owner += share * (sum + bias).tanh();
            }
        }
        Estimate { lead: estimate.ownership.iter().sum::<f32>() - bonus, ..estimate }
    }
}
