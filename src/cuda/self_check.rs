//! The start-up check: a GPU that disagrees with the CPU never serves.

use std::sync::Arc;

use rand::{SeedableRng, seq::IteratorRandom};
use rand_xoshiro::Xoshiro256PlusPlus;

use super::{Choice, Kernel, lane::CudaLane, model::Model};
use crate::{
    cpu::{self, CpuBackend},
    go::{Game, Move, Size},
    net::{Backend, BackendError, Input, Lane, Network, Output, Precision, Quantized, reference},
};

/// The largest difference allowed in a probability or a value. It covers fp16's rounding; a wrong
/// index or a race is far beyond it.
const OUTPUT_TOLERANCE: f32 = 0.02;
/// The same for an fp16 activation, as a share of the largest.
const TOWER_TOLERANCE: f32 = 0.02;

/// An opening and a crowded board, one for each colour. Together they end in a ragged tile, and
/// one tile spans both.
fn positions() -> Vec<Input> {
    let (mut game, mut random) = (Game::new(Size::FULL), Xoshiro256PlusPlus::seed_from_u64(19));
    let mut advance = |moves| {
        for _ in 0..moves {
            let point = game.legal_points().iter().choose(&mut random);
            let played = game.play(game.position().to_move(), point.map_or(Move::Pass, Move::Play));
            debug_assert!(played.is_ok());
        }
        Input::of(&game)
    };
    vec![advance(20), advance(241)]
}

/// The CPU's answers.
pub(super) struct Expected {
    inputs: Vec<Input>,
    outputs: Vec<Output>,
    tower: Vec<f32>,
}

impl Expected {
    pub fn on_cpu(network: &Network, precision: Precision) -> Result<Self, BackendError> {
        let (inputs, precision) =
            (positions(), if precision == Precision::Int8 { precision } else { Precision::Fp32 });
        let (outputs, tower) = match cpu::Kernel::choose(network, Some(precision), None) {
            Ok(kernel) => {
                CpuBackend::new(network, kernel, 1)?.lane(inputs.len())?.inspect(&inputs)?
            }
            // This processor has no int8 kernel.
            Err(_) => {
                let quantized = Quantized::new(network)?;
                let (outputs, towers): (_, Vec<_>) =
                    inputs.iter().map(|input| reference::int8(&quantized, input)).unzip();
                (outputs, towers.concat())
            }
        };
        Ok(Self { inputs, outputs, tower })
    }

    /// Runs every kernel that `choice` allows.
    pub fn check(&self, model: &Arc<Model>, choice: Choice) -> Result<(), BackendError> {
        let tolerance = match model.precision {
            Precision::Int8 => 0.0,
            _ => TOWER_TOLERANCE * self.tower.iter().copied().fold(0.0, f32::max),
        };
        // Phrased so that NaN is close to nothing.
        let close = |(a, b): (&f32, &f32)| (a - b).abs() <= tolerance;
        for kernel in Kernel::ALL.into_iter().filter(|&kernel| choice.allows(kernel)) {
            // A block of the Hopper kernel has to be seen going on to a second board.
            let count = if kernel == Kernel::Hopper {
                model.device.multiprocessors + 1
            } else {
                self.inputs.len()
            };
            let inputs: Vec<Input> = self.inputs.iter().cycle().take(count).copied().collect();
            let (outputs, tower) =
                CudaLane::new(model.clone(), Choice::Only(kernel), count)?.inspect(&inputs)?;
            let part = if !tower.iter().zip(self.tower.iter().cycle()).all(close) {
                "tower"
            } else if !outputs
                .iter()
                .zip(self.outputs.iter().cycle())
                .all(|(a, b)| a.is_within(b, OUTPUT_TOLERANCE))
            {
                "heads"
            } else {
                continue;
            };
            return Err(BackendError(format!(
                "the GPU failed its start-up check: kernel {} in {} disagrees with the CPU in the \
                 {part}; please report this with the card's name",
                kernel.name(),
                model.precision
            )));
        }
        Ok(())
    }
}
