//! `hayago verify`.

use std::{fmt::Write, path::PathBuf};

use crate::{
    cpu::{CpuBackend, Kernel},
    cuda::{self, Choice, CudaBackend, Device},
    net::{Backend, BackendError, Input, Network, Precision},
    sampling,
    setup::Target,
    verify::{Findings, Standard},
};
use anyhow::{Result, ensure};
use clap::{Args, value_parser};
use serde_json::json;

use super::{
    options::{Options, RandomNetwork},
    print, read_games,
};

#[derive(Args)]
pub struct Arguments {
    /// SGF files to take the positions from [default: seeded games of the network itself]
    files: Vec<PathBuf>,
    /// Positions to compare
    #[arg(long, value_name = "N", default_value = "128", value_parser = value_parser!(u32).range(1..=100_000))]
    positions: u32,
    #[command(flatten)]
    network: RandomNetwork,
}

struct Row {
    backend: &'static str,
    kernel: &'static str,
    precision: Precision,
    findings: Result<Findings, BackendError>,
}

impl Row {
    fn faults(&self) -> Vec<&str> {
        self.findings
            .as_ref()
            .map_or_else(|error| vec![error.0.as_str()], |found| found.faults.clone())
    }
}

fn inputs(arguments: &Arguments, options: &Options, network: &Network) -> Result<Vec<Input>> {
    let count = arguments.positions as usize;
    if arguments.files.is_empty() {
        let games = sampling::positions(network, count, options.threads(), options.seed())?;
        return Ok(games.iter().map(Input::of).collect());
    }
    let corpus = read_games(&arguments.files, options)?;
    let samples = corpus.spread(count).into_iter().filter_map(|index| corpus.sample(index));
    Ok(samples.map(|sample| Input::new(sample.planes(), sample.komi())).collect())
}

/// Every kernel that the options leave in.
fn check_all(
    options: &Options,
    device: Option<Device>,
    network: &Network,
    standard: &Standard,
) -> Result<Vec<Row>> {
    let mut rows = Vec::new();
    let mut check =
        |backend, kernel, precision, open: &dyn Fn() -> Result<Box<dyn Backend>, BackendError>| {
            let possible = precision != Precision::Int8 || network.is_calibrated();
            if options.precision.map_or(possible, |wanted| wanted == precision)
                && options.kernel.as_deref().is_none_or(|wanted| wanted == kernel)
            {
                let findings = open().and_then(|opened| standard.check(opened.as_ref()));
                rows.push(Row { backend, kernel, precision, findings });
            }
        };
    if let Some(device) = device {
        for precision in [Precision::Int8, Precision::Fp16] {
            let runs =
                |&kernel: &cuda::Kernel| CudaBackend::runs(&device, network, precision, kernel);
            for kernel in cuda::Kernel::ALL.into_iter().filter(runs) {
                let open = || {
                    Ok(Box::new(CudaBackend::new(
                        &device,
                        network,
                        Some(precision),
                        Some(Choice::Only(kernel)),
                    )?) as _)
                };
                check("cuda", kernel.name(), precision, &open);
            }
        }
    }
    if options.backend != Target::Cuda {
        for kernel in Kernel::available() {
            let open = || Ok(Box::new(CpuBackend::new(network, kernel, options.threads())?) as _);
            check("cpu", kernel.name(), kernel.precision(), &open);
        }
    }
    ensure!(!rows.is_empty(), "no kernel here fits these options");
    Ok(rows)
}

pub fn run(arguments: &Arguments, options: &Options) -> Result<()> {
    // The reference is slow, so a missing GPU is reported before it.
    let device = options.devices(1)?.pop();
    let network = arguments.network.or_weights(options, true)?;
    let inputs = inputs(arguments, options, &network)?;
    let positions = inputs.len();
    let standard = options.pool()?.install(|| Standard::new(&network, inputs));
    let rows = check_all(options, device, &network, &standard)?;

    let mut text = format!("{positions} positions against the f32 reference\n");
    text += "back end  kernel       precision  top move  divergence  mean value  max value  result";
    let mut results = Vec::new();
    for row @ Row { backend, kernel, precision, findings } in &rows {
        write!(text, "\n{backend:9} {kernel:12} {precision:9}")?;
        let mut result = json!({});
        if let Ok(found) = findings {
            write!(text, " {:8.1}% {:11.1e}", 100.0 * found.top_move, found.policy_divergence)?;
            write!(text, " {:11.1e} {:10.1e}", found.mean_value_error, found.max_value_error)?;
            result = json!(found);
        }
        match (row.faults().join("; "), precision) {
            (faults, _) if !faults.is_empty() => write!(text, "  FAILED: {faults}")?,
            (_, Precision::Int8) => text += "  ok, tower exact",
            _ => text += "  ok",
        }
        (result["backend"], result["kernel"]) = (json!(backend), json!(kernel));
        (result["precision"], result["faults"]) = (json!(precision), json!(row.faults()));
        results.push(result);
    }
    let failed = rows.iter().filter(|row| !row.faults().is_empty()).count();
    let printed = print(
        options,
        &json!({ "positions": positions, "passed": failed == 0, "results": results }),
        text,
    );
    // A closed pipe must not turn a failure into a success.
    ensure!(failed == 0, "{failed} of {} kernels failed", rows.len());
    printed
}
