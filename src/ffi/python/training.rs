//! What training needs of the engine: its arithmetic, and self-play.

use std::{
    path::PathBuf,
    sync::atomic::{AtomicBool, Ordering},
    time::Duration,
};

use numpy::{PyReadonlyArray1, PyReadonlyArray2, PyUntypedArrayMethods};
use pyo3::prelude::*;
use rayon::prelude::*;

use super::{Matrix, Outputs, arrays, interruptible, matrix, model::rows, value_error};
use crate::{
    cpu::{CpuBackend, Kernel},
    engine::{Files, Player, Settings, Strategy},
    features::Symmetry,
    go::{Game, POINTS, Size},
    matches::{Match, Openings, Resources, Schedule},
    net::{Input, Network, Output, Precision, Quantized, Runner, reference},
    setup::{Config, Stable},
};

#[pyfunction]
pub fn turn_boards<'py>(
    py: Python<'py>,
    boards: PyReadonlyArray2<'py, i8>,
    symmetries: Vec<u64>,
    unit: f32,
) -> PyResult<Matrix<'py, f32>> {
    if boards.shape() != [symmetries.len(), POINTS] {
        return Err(value_error("there must be a board of 361 points for each symmetry"));
    }
    let boards = boards.as_array();
    let rows = boards.as_standard_layout();
    let turn = |(board, bits): (&[i8; POINTS], u64)| {
        Symmetry::from_bits(bits).apply(board).map(|count| f32::from(count) / unit)
    };
    let turned: Vec<_> = rows
        .as_slice()
        .unwrap_or_default()
        .as_chunks()
        .0
        .iter()
        .zip(symmetries)
        .map(turn)
        .collect();
    matrix(py, turned.into_flattened())
}

/// The engine's policy and value. `precision` is `reference`, `int8` or `fp32`.
#[pyfunction]
pub fn evaluate<'py>(
    py: Python<'py>,
    weights: PathBuf,
    planes: PyReadonlyArray2<'py, u64>,
    komi: PyReadonlyArray1<'py, f32>,
    precision: &str,
) -> PyResult<Outputs<'py>> {
    let komi = komi.as_array();
    let komi = |row| komi.get(row).copied().ok_or_else(|| value_error("komi must be [n]"));
    let inputs = rows(&planes, |row, planes| Ok(Input::new(planes, komi(row)?)))?;
    let outputs = py.detach(|| -> anyhow::Result<Vec<Output>> {
        let network = Network::load(&weights)?;
        let precision = match precision {
            "reference" => {
                return Ok(inputs
                    .par_iter()
                    .map(|input| reference::evaluate(&network, input))
                    .collect());
            }
            "int8" => Precision::Int8,
            "fp32" => Precision::Fp32,
            other => anyhow::bail!("{other:?} is not reference, int8 or fp32"),
        };
        let Ok(kernel) = Kernel::choose(&network, Some(precision), None) else {
            // This processor has no int8 kernel, but the file is for other machines too.
            let quantized = Quantized::new(&network)?;
            return Ok(inputs
                .par_iter()
                .map(|input| reference::int8(&quantized, input).0)
                .collect());
        };
        Ok(Runner::new(&CpuBackend::new(&network, kernel, rayon::current_num_threads())?)?
            .evaluate(&inputs)?)
    });
    arrays(py, &outputs.map_err(value_error)?)
}

/// A player that draws its moves from a file's policy, and plays every game out.
fn sampler(weights: PathBuf, temperature: f32) -> (Settings, Files) {
    let mut settings = Settings { samples: true, resign_below: -1.0, ..Settings::policy() };
    settings.method.temperature = temperature;
    (settings, Files { weights: Some(weights), ..Files::default() })
}

/// Games by the match runner, in order: each one's SGF, and the length of its opening.
#[pyfunction]
#[pyo3(signature = (players, *, games, seed, temperature, opener, precision, threads))]
#[allow(clippy::too_many_arguments, reason = "they are keywords in Python")]
pub fn self_play(
    py: Python<'_>,
    players: [PathBuf; 2],
    games: usize,
    seed: u64,
    temperature: f32,
    opener: Option<PathBuf>,
    precision: &str,
    threads: usize,
) -> PyResult<Vec<(String, usize)>> {
    let precision = Precision::parse(precision).map_err(value_error)?;
    let config = Config { precision, threads, ..Config::default() };
    let play = |keep_going: &(dyn Fn() -> bool + Sync)| -> anyhow::Result<_> {
        let mut stable = Stable::new(&config);
        let mut equip = |weights, temperature| {
            let (settings, files) = sampler(weights, temperature);
            let models = stable.models(&settings, &files)?;
            anyhow::Ok((
                Player { strategy: Strategy::Engine(settings, files), ..Player::default() },
                models,
            ))
        };
        let opener = opener.map(|weights| equip(weights, 1.0)).transpose()?;
        let plan = Match {
            players: players
                .into_iter()
                .map(|at| equip(at, temperature))
                .collect::<Result<_, _>>()?,
            schedule: Schedule::new(2, false, games),
            start: Game::new(Size::FULL),
            openings: opener.map_or(Openings::None, |(_, models)| Openings::Branching(models)),
            patterns: stable.patterns(None)?,
            max_moves: 3 * POINTS,
            timeout: Duration::MAX,
            seed,
        };
        let (hardware, stop) = (stable.open()?, AtomicBool::new(false));
        // Drawn moves hardly ever repeat a position, and build no tree.
        let resources = Resources {
            hardware: &hardware,
            threads: config.threads(),
            concurrency: None,
            tree_bytes: 0,
            cache_bytes: 0,
            stop: &stop,
        };
        let mut played = vec![Default::default(); games];
        plan.play(&Vec::from_iter(0..games), resources, |game, _| {
            game.inspect(|game| {
                played[game.number] = (game.record.to_string(), game.opening_moves)
            });
            stop.fetch_or(!keep_going(), Ordering::Relaxed);
            Ok(())
        })?;
        Ok(played)
    };
    interruptible(py, play)?.map_err(value_error)
}
