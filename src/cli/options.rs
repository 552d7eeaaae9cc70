//! The options that commands share, and the only place that picks a back end.

use std::{num::NonZero, path::PathBuf, thread};

use anyhow::{Context, Result, anyhow, ensure};
use clap::{Args, ValueEnum, value_parser};
use hayago::{
    cpu::{CpuBackend, Kernel},
    cuda::{Choice, CudaBackend, Device, Unavailable},
    eval::Evaluator,
    go::{KoRule, Komi},
    net::{Backend, MAX_BATCH, Network, Precision},
};

use super::log;

/// The evaluation cache's share of `--memory`. The trees have the rest.
const CACHE_SHARE: usize = 16;

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum BackendChoice {
    /// A GPU if one is usable, else the CPU
    Auto,
    Cuda,
    Cpu,
}

#[derive(Clone, Copy, ValueEnum)]
enum PrecisionChoice {
    /// Int8 if the weights passed their int8 check, else floating point
    Auto,
    Int8,
    /// CUDA only
    Fp16,
    /// CPU only
    Fp32,
}

#[derive(Args)]
pub struct Options {
    /// A weights file [default: the embedded network]
    #[arg(long, global = true, value_name = "FILE")]
    weights: Option<PathBuf>,
    /// Where the network runs
    #[arg(long, global = true, value_enum, default_value = "auto")]
    pub backend: BackendChoice,
    /// The tower's arithmetic
    #[arg(long, global = true, value_enum, default_value = "auto")]
    precision: PrecisionChoice,
    /// Force a kernel, of those that `verify` lists; or on a GPU, `portable` or `mixed`
    #[arg(long, global = true, value_name = "NAME")]
    pub kernel: Option<String>,
    /// Threads to use [default: one a core]
    #[arg(long, global = true, value_name = "N", value_parser = value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
    /// Memory for the search trees and the evaluation cache
    #[arg(long, global = true, value_name = "MIB", default_value = "1024",
        value_parser = value_parser!(u32).range(1..=1 << 20))]
    memory: u32,
    /// Seeds all chance [default: 0, but fresh each time for gtp]
    #[arg(long, global = true, value_name = "N")]
    pub seed: Option<u64>,
    /// Print the result as JSON
    #[arg(long, global = true)]
    pub json: bool,
}

#[derive(Args)]
pub struct Rules {
    /// Points for White
    #[arg(long, default_value_t, allow_negative_numbers = true)]
    pub komi: Komi,
    /// Which repetitions are forbidden
    #[arg(long, value_enum, default_value_t)]
    pub ko: KoRule,
}

#[derive(Args)]
pub struct RandomNetwork {
    /// Use a seeded random network of this width: 64, 128, 192, 256 or 384
    #[arg(long, value_name = "K", conflicts_with = "weights")]
    pub filters: Option<usize>,
    /// Its number of layers
    #[arg(long, value_name = "N", default_value = "12", requires = "filters")]
    layers: usize,
}

impl RandomNetwork {
    /// The random network if one was asked for, else the usual one.
    pub fn or_weights(&self, options: &Options, value_head: bool) -> Result<Network> {
        match self.filters {
            Some(filters) => Ok(Network::random(filters, self.layers, value_head, options.seed())?),
            None => options.network(),
        }
    }
}

pub fn batch_size(text: &str) -> Result<usize, String> {
    let size = text.parse().ok().filter(|size| (1..=MAX_BATCH).contains(size));
    size.ok_or_else(|| format!("not from 1 to {MAX_BATCH}"))
}

pub fn seconds(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|seconds| (0.0..=3600.0).contains(seconds)).ok_or("not from 0 to 3600")
}

/// Refuses a network that lacks a head which `visits` a move need.
pub fn require_heads(network: &Network, visits: u32) -> Result<()> {
    let heads = network.heads();
    ensure!(
        visits == 0 || heads.policy.is_some(),
        "playing needs a policy head, which these weights lack"
    );
    ensure!(
        visits <= 1 || heads.value.is_some(),
        "searching needs a value head, which these weights lack"
    );
    Ok(())
}

impl Options {
    pub fn threads(&self) -> usize {
        self.threads
            .map_or_else(|| thread::available_parallelism().map_or(1, NonZero::get), usize::from)
    }

    /// For data-parallel work, so that it keeps to `--threads`.
    pub fn pool(&self) -> Result<rayon::ThreadPool> {
        Ok(rayon::ThreadPoolBuilder::new().num_threads(self.threads()).build()?)
    }

    pub fn seed(&self) -> u64 {
        self.seed.unwrap_or(0)
    }

    pub fn precision(&self) -> Option<Precision> {
        match self.precision {
            PrecisionChoice::Auto => None,
            PrecisionChoice::Int8 => Some(Precision::Int8),
            PrecisionChoice::Fp16 => Some(Precision::Fp16),
            PrecisionChoice::Fp32 => Some(Precision::Fp32),
        }
    }

    fn cache_bytes(&self) -> usize {
        ((self.memory as usize) << 20) / CACHE_SHARE
    }

    pub fn tree_bytes(&self) -> usize {
        self.cache_bytes() * (CACHE_SHARE - 1)
    }

    pub fn evaluator(&self, backend: &dyn Backend, seed: u64) -> Result<Evaluator> {
        Ok(Evaluator::new(backend, self.cache_bytes(), seed)?)
    }

    pub fn network(&self) -> Result<Network> {
        match &self.weights {
            Some(path) => {
                Network::load(path).with_context(|| format!("cannot load {}", path.display()))
            }
            None => Ok(Network::embedded()?),
        }
    }

    /// The back end that the options allow. A precision or a kernel that only one has chooses it.
    fn implied_backend(&self) -> BackendChoice {
        let on_gpu = self.kernel.as_ref().map(|name| name.parse::<Choice>().is_ok());
        match (self.backend, self.precision(), on_gpu) {
            (BackendChoice::Auto, Some(Precision::Fp16), _)
            | (BackendChoice::Auto, _, Some(true)) => BackendChoice::Cuda,
            (BackendChoice::Auto, Some(Precision::Fp32), _)
            | (BackendChoice::Auto, _, Some(false)) => BackendChoice::Cpu,
            (chosen, ..) => chosen,
        }
    }

    /// The GPU, if the options allow one and it is usable. Where they demand one, its absence is
    /// an error; otherwise an unusable one is reported.
    pub fn device(&self) -> Result<Option<Device>> {
        let choice = self.implied_backend();
        if choice == BackendChoice::Cpu {
            return Ok(None);
        }
        match Device::first() {
            Ok(device) => Ok(Some(device)),
            Err(cause) if choice == BackendChoice::Cuda => {
                Err(anyhow!("CUDA is needed, but {cause}"))
            }
            Err(Unavailable::NoGpu) => Ok(None),
            Err(cause) => {
                log(format_args!("not using the GPU: {cause}"));
                Ok(None)
            }
        }
    }

    /// Opens the back end, and names it.
    pub fn backend(&self, network: &Network) -> Result<Box<dyn Backend>> {
        let backend = match self.cuda_backend(network)? {
            Some(backend) => backend,
            None => {
                let kernel = Kernel::choose(network, self.precision(), self.kernel.as_deref())?;
                Box::new(CpuBackend::new(network, kernel, self.threads())?)
            }
        };
        let (filters, layers) = (network.filters(), network.tower().len());
        log(format_args!("{}; {filters} filters, {layers} layers", backend.capabilities()));
        Ok(backend)
    }

    fn cuda_backend(&self, network: &Network) -> Result<Option<Box<dyn Backend>>> {
        let Some(device) = self.device()? else { return Ok(None) };
        let choice = self.kernel.as_deref().map(str::parse).transpose()?.unwrap_or_default();
        match CudaBackend::new(&device, network, self.precision(), choice) {
            Ok(backend) => {
                if let Some(cause) = backend.hopper_failure() {
                    log(format_args!("not using the Hopper kernel: {cause}"));
                }
                Ok(Some(Box::new(backend)))
            }
            Err(cause) if self.implied_backend() == BackendChoice::Cuda => Err(cause.into()),
            Err(cause) => {
                log(format_args!("not using the GPU: {cause}"));
                Ok(None)
            }
        }
    }
}
