//! The start-up check: a GPU that disagrees with the CPU never serves.

use std::sync::Arc;

use rand::{SeedableRng, seq::IteratorRandom};
use rand_xoshiro::Xoshiro256PlusPlus;

use super::{
    lane::CudaLane,
    launch::{Model, Tile},
};
use crate::{
    cpu::{CpuBackend, Kernel},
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

fn on_cpu(
    network: &Network,
    precision: Precision,
    inputs: &[Input],
) -> Result<(Vec<Output>, Vec<f32>), BackendError> {
    let precision = if precision == Precision::Int8 { precision } else { Precision::Fp32 };
    if let Ok(kernel) = Kernel::choose(network, Some(precision), None) {
        return CpuBackend::new(network, kernel, 1)?.lane(inputs.len())?.inspect(inputs);
    }
    // This processor has no int8 kernel.
    let quantized = Quantized::new(network)?;
    let (outputs, towers): (_, Vec<_>) =
        inputs.iter().map(|input| reference::int8(&quantized, input)).unzip();
    Ok((outputs, towers.concat()))
}

pub(super) fn run(
    model: &Arc<Model>,
    network: &Network,
    precision: Precision,
    only: Option<Tile>,
) -> Result<(), BackendError> {
    let inputs = positions();
    let (expected, expected_tower) = on_cpu(network, precision, &inputs)?;
    let tower_tolerance = match precision {
        Precision::Int8 => 0.0,
        _ => TOWER_TOLERANCE * expected_tower.iter().copied().fold(0.0, f32::max),
    };
    for tile in Tile::ALL.into_iter().filter(|&tile| only.is_none_or(|only| only == tile)) {
        let mut lane = CudaLane::new(model.clone(), Some(tile), inputs.len())?;
        let (outputs, tower) = lane.inspect(&inputs)?;
        // Phrased so that NaN is close to nothing.
        let close = |(a, b): (&f32, &f32)| (a - b).abs() <= tower_tolerance;
        let part = if !tower.iter().zip(&expected_tower).all(close) {
            "tower"
        } else if !outputs.iter().zip(&expected).all(|(a, b)| a.is_within(b, OUTPUT_TOLERANCE)) {
            "heads"
        } else {
            continue;
        };
        return Err(BackendError(format!(
            "the GPU failed its start-up check: kernel {} in {precision} disagrees with the CPU in \
             the {part}; use --backend cpu, and please report this with the card's name",
            tile.name()
        )));
    }
    Ok(())
}
