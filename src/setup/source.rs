//! A network that is ready to be put on a back end.

use crate::{
    inference::RemoteBackend,
    net::{Network, Summary},
};

/// Where a network's answers will come from.
pub enum Source {
    /// Its weights are here.
    Local(Box<Network>),
    /// A server has them.
    Remote(RemoteBackend),
}

impl From<Network> for Source {
    fn from(network: Network) -> Self {
        Self::Local(Box::new(network))
    }
}

impl Source {
    /// What the network is.
    pub fn summary(&self) -> Summary {
        match self {
            Self::Local(network) => network.summary(),
            Self::Remote(server) => server.summary(),
        }
    }
}
