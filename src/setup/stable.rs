//! The networks and patterns that some players need, each loaded once.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use crate::{
    constant::ConstantBackend,
    engine::{Files, Settings},
    eval::Hardware,
    net::{Backend, Network, Summary},
    rollout::Patterns,
    search::Models,
};
use anyhow::{Result, ensure};

use super::{Config, Source, Target};

/// Each is known by its file, or by none if it is the default.
pub struct Stable<'a> {
    config: &'a Config,
    networks: Vec<(Option<PathBuf>, Source)>,
    patterns: Vec<(Option<PathBuf>, Arc<Patterns>)>,
    /// Stands in for the embedded network.
    usual: Option<Network>,
}

/// The place of `path` in `known`, where it is loaded if need be.
fn place<T>(
    known: &mut Vec<(Option<PathBuf>, T)>,
    path: Option<&Path>,
    load: impl FnOnce() -> Result<T>,
) -> Result<usize> {
    if let Some(index) = known.iter().position(|(other, _)| other.as_deref() == path) {
        return Ok(index);
    }
    known.push((path.map(PathBuf::from), load()?));
    Ok(known.len() - 1)
}

impl<'a> Stable<'a> {
    /// With nothing loaded yet.
    pub fn new(config: &'a Config) -> Self {
        Self { config, networks: Vec::new(), patterns: Vec::new(), usual: None }
    }

    /// Takes an earlier release's default network for the embedded one, if it has one of these
    /// CRC-32s. A match then ends with the network that it began with.
    pub fn continue_with(&mut self, checksums: &[u32]) -> Result<()> {
        if self.config.weights.is_none() && !matches!(self.config.backend, Target::Server(_)) {
            self.usual = Network::retired(checksums)?;
        }
        Ok(())
    }

    fn network(&mut self, path: Option<&Path>) -> Result<usize> {
        place(&mut self.networks, path, || match self.usual.take_if(|_| path.is_none()) {
            Some(network) => Ok(network.into()),
            None => self.config.source(path),
        })
    }

    /// The patterns in this file, or else the usual ones.
    pub fn patterns(&mut self, path: Option<&Path>) -> Result<Arc<Patterns>> {
        let index = place(&mut self.patterns, path, || Ok(self.config.patterns(path)?.into()))?;
        Ok(self.patterns[index].1.clone())
    }

    /// Loads what a player needs, and refuses a network that lacks a head for it.
    pub fn models(&mut self, settings: &Settings, files: &Files) -> Result<Models> {
        let mut models = Models::new(self.patterns(files.patterns.as_deref())?);
        let [mut policy, mut value] = [Summary::default(); 2];
        if settings.method.uses_policy() {
            models.policy = self.network(files.weights.as_deref())?;
            policy = self.networks[models.policy].1.summary();
        }
        if settings.method.uses_value() {
            models.value =
                self.network(files.value_weights.as_deref().or(files.weights.as_deref()))?;
            value = self.networks[models.value].1.summary();
        }
        Self::check_heads(settings, policy, value).map(|()| models)
    }

    /// Refuses networks that lack a head that `settings` need of them.
    pub fn check_heads(settings: &Settings, policy: Summary, value: Summary) -> Result<()> {
        ensure!(
            policy.has_policy || !settings.method.uses_policy(),
            "playing needs a policy head, which these weights lack"
        );
        ensure!(
            value.has_value || !settings.method.uses_value() || settings.visits == Some(1),
            "searching needs a value head, which these weights lack; lambda=1 does without"
        );
        Ok(())
    }

    /// The CRC-32s of the networks, in the order in which they were first needed.
    pub fn network_checksums(&self) -> Vec<u32> {
        self.networks.iter().map(|(_, network)| network.summary().checksum).collect()
    }

    /// The same for the patterns.
    pub fn pattern_checksums(&self) -> Vec<u32> {
        self.patterns.iter().map(|(_, patterns)| patterns.checksum()).collect()
    }

    /// Stands in for each network with one that costs almost nothing.
    pub fn open_constant(&self) -> Hardware {
        let constant =
            |_| vec![Box::new(ConstantBackend::new(256, 3).like_a_gpu()) as Box<dyn Backend>];
        Hardware(self.networks.iter().map(constant).collect())
    }

    /// Puts each network on every GPU, or on the CPU.
    pub fn open(&self) -> Result<Hardware> {
        let backends = self.networks.iter().map(|(_, network)| self.config.backends(network));
        Ok(Hardware(backends.collect::<Result<_>>()?))
    }
}
