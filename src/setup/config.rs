//! Which network to run, and where.

use std::{
    num::NonZero,
    path::{Path, PathBuf},
    str::FromStr,
    thread,
};

use anyhow::{Context, Result, anyhow, ensure};

use super::Source;
use crate::{
    cpu::{CpuBackend, Kernel},
    cuda::{Choice, CudaBackend, Device, Unavailable},
    inference::RemoteBackend,
    net::{Backend, LoadError, Network, Precision},
    rollout::Patterns,
};

const MAX_THREADS: usize = 1024;

/// Where a network runs.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Target {
    /// On the GPUs if any is usable, else on the CPU.
    #[default]
    Auto,
    /// On the GPUs.
    Cuda,
    /// On the CPU.
    Cpu,
    /// In the `hayago serve` at this URL. Its token is read from `HAYAGO_TOKEN`.
    Server(String),
}

impl FromStr for Target {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text {
            "auto" => Ok(Self::Auto),
            "cuda" => Ok(Self::Cuda),
            "cpu" => Ok(Self::Cpu),
            url if url.starts_with("http://") => Ok(Self::Server(url.trim_end_matches('/').into())),
            _ => Err(format!("the back end {text:?} is not auto, cuda, cpu or an http:// URL")),
        }
    }
}

/// What to load, and where to run it. The default is the embedded network on the best hardware.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Config {
    /// A weights file, in place of the embedded network.
    pub weights: Option<PathBuf>,
    /// A patterns file, in place of the embedded one. Only searches use it.
    pub patterns: Option<PathBuf>,
    /// Where the network runs.
    pub backend: Target,
    /// The tower's arithmetic. Without one, it is int8 if the weights passed their int8 check.
    pub precision: Option<Precision>,
    /// Forces a kernel, of those that `hayago verify` lists.
    pub kernel: Option<String>,
    /// The cores to use, up to 1,024. 0 means all.
    pub threads: usize,
    /// Told which back end was opened, and why a GPU was passed over.
    pub log: Option<fn(&str)>,
}

fn load<T>(
    path: Option<&Path>,
    read: fn(&Path) -> Result<T, LoadError>,
    embedded: fn() -> Result<T, LoadError>,
) -> Result<T> {
    match path {
        Some(path) => read(path).with_context(|| format!("cannot load {}", path.display())),
        None => Ok(embedded()?),
    }
}

impl Config {
    pub(crate) fn log(&self, message: String) {
        self.log.inspect(|log| log(&message));
    }

    pub(crate) fn threads(&self) -> usize {
        match self.threads {
            0 => thread::available_parallelism().map_or(1, NonZero::get),
            threads => threads.min(MAX_THREADS),
        }
    }

    /// The network in this file, or else the usual one, for work that no server can do.
    pub(crate) fn network(&self, path: Option<&Path>) -> Result<Network> {
        load(path.or(self.weights.as_deref()), Network::load, Network::embedded)
    }

    /// The network in this file, or else the usual one, which may be a server's.
    pub(crate) fn source(&self, path: Option<&Path>) -> Result<Source> {
        let Target::Server(url) = &self.backend else {
            return self.network(path).map(Source::from);
        };
        ensure!(
            path.or(self.weights.as_deref()).is_none()
                && self.precision.is_none()
                && self.kernel.is_none(),
            "a server has its own weights, precision and kernel, so none can be chosen with a URL"
        );
        Ok(Source::Remote(RemoteBackend::connect(url)?))
    }

    /// The patterns in this file, or else the usual ones.
    pub(crate) fn patterns(&self, path: Option<&Path>) -> Result<Patterns> {
        load(path.or(self.patterns.as_deref()), Patterns::load, Patterns::embedded)
    }

    /// A precision or a kernel that only one back end has chooses it.
    fn implied_backend(&self) -> &Target {
        let on_gpu = self.kernel.as_ref().map(|name| name.parse::<Choice>().is_ok());
        match (&self.backend, self.precision, on_gpu) {
            (Target::Auto, Some(Precision::Fp16), _) | (Target::Auto, _, Some(true)) => {
                &Target::Cuda
            }
            (Target::Auto, Some(Precision::Fp32), _) | (Target::Auto, _, Some(false)) => {
                &Target::Cpu
            }
            (chosen, ..) => chosen,
        }
    }

    /// Up to `most` usable GPUs. Where one is demanded, its absence is an error; otherwise an
    /// unusable one is reported.
    pub(crate) fn devices(&self, most: usize) -> Result<Vec<Device>> {
        let choice = self.implied_backend();
        match choice {
            Target::Cpu => return Ok(Vec::new()),
            Target::Server(_) => return Err(anyhow!("this cannot be done on a server")),
            Target::Auto | Target::Cuda => {}
        }
        match Device::up_to(most) {
            Ok(devices) => Ok(devices),
            Err(cause) if *choice == Target::Cuda => Err(anyhow!("CUDA is needed, but {cause}")),
            Err(Unavailable::NoGpu) => Ok(Vec::new()),
            Err(cause) => {
                self.log(format!("not using the GPU: {cause}"));
                Ok(Vec::new())
            }
        }
    }

    /// Opens one back end, and names it.
    pub(crate) fn backend(&self, source: &Source) -> Result<Box<dyn Backend>> {
        Ok(self.open(source, 1)?.remove(0))
    }

    /// The same on every GPU that is usable.
    pub(crate) fn backends(&self, source: &Source) -> Result<Vec<Box<dyn Backend>>> {
        self.open(source, usize::MAX)
    }

    fn open(&self, source: &Source, most: usize) -> Result<Vec<Box<dyn Backend>>> {
        let mut backends: Vec<Box<dyn Backend>> = Vec::new();
        match source {
            Source::Remote(server) => backends.push(Box::new(server.clone())),
            Source::Local(network) => {
                for device in self.devices(most)? {
                    backends.extend(self.cuda_backend(&device, network)?);
                }
                if backends.is_empty() {
                    let kernel = Kernel::choose(network, self.precision, self.kernel.as_deref())?;
                    backends.push(Box::new(CpuBackend::new(network, kernel, self.threads())?));
                }
            }
        }
        for backend in &backends {
            self.log(format!("{}; {}", backend.capabilities(), source.summary()));
        }
        Ok(backends)
    }

    fn cuda_backend(&self, device: &Device, network: &Network) -> Result<Option<Box<dyn Backend>>> {
        let choice = self.kernel.as_deref().map(str::parse).transpose()?;
        match CudaBackend::new(device, network, self.precision, choice) {
            Ok(backend) => {
                if let Some(cause) = backend.hopper_failure() {
                    self.log(format!("not using the Hopper kernel: {cause}"));
                }
                Ok(Some(Box::new(backend)))
            }
            Err(cause) if *self.implied_backend() == Target::Cuda => Err(cause.into()),
            Err(cause) => {
                self.log(format!("not using the GPU: {cause}"));
                Ok(None)
            }
        }
    }
}
