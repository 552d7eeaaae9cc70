//! `hayago profile`.

use std::path::PathBuf;

use crate::profile::Profile;
use anyhow::{Result, anyhow};
use clap::Args;
use serde_json::json;

use super::{
    bench::sample_inputs,
    options::{Options, RandomNetwork, batch_size, seconds},
    print, save,
};

const GPU_SWEEP: [usize; 12] = [1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 1024, 2048];
const CPU_SWEEP: [usize; 6] = [1, 2, 4, 8, 16, 32];

#[derive(Args)]
pub struct Arguments {
    #[command(flatten)]
    network: RandomNetwork,
    /// The batch to take apart [default: what suits the back end]
    #[arg(long, value_name = "N", value_parser = batch_size)]
    batch: Option<usize>,
    /// Batch sizes to sweep [default: powers of two, to 2048 on a GPU and 32 on a CPU]
    #[arg(long, value_name = "N,...", value_delimiter = ',', value_parser = batch_size)]
    sweep: Vec<usize>,
    /// How long each measurement takes
    #[arg(long, default_value = "0.25", value_parser = seconds)]
    seconds: f64,
    /// Write a trace that Perfetto opens
    #[arg(long, value_name = "FILE")]
    trace: Option<PathBuf>,
    /// Write a chart of the sweep
    #[arg(long, value_name = "FILE")]
    svg: Option<PathBuf>,
}

pub fn run(arguments: &Arguments, options: &Options) -> Result<()> {
    let backend = options.backend(&arguments.network.or_weights(options, false)?.into())?;
    let mut sweep = match backend.capabilities().backend {
        _ if !arguments.sweep.is_empty() => arguments.sweep.clone(),
        "cpu" => CPU_SWEEP.into(),
        _ => GPU_SWEEP.into(),
    };
    sweep.sort_unstable();
    sweep.dedup();
    let batch = arguments.batch.unwrap_or(backend.capabilities().batch);
    let positions = sample_inputs(options)?;
    let profile = Profile::measure(backend.as_ref(), &positions, batch, &sweep, arguments.seconds)?;

    // Printed first, so that a bad path does not lose the measurement.
    let printed = print(options, &json!(profile), &profile);
    if let Some(path) = &arguments.trace {
        save(path, profile.timeline().to_string())?;
    }
    if let Some(path) = &arguments.svg {
        save(path, profile.chart().map_err(|cause| anyhow!(cause))?)?;
    }
    printed
}
