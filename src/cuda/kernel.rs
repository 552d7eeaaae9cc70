//! The kernels' names, and which one a batch gets.

use std::str::FromStr;

use super::portable::Tile;
use crate::net::{BackendError, Precision};

/// One way to run the tower.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kernel {
    /// A launch for each layer, on any supported card.
    Portable(Tile),
    /// The whole tower in one launch, on an H100 or H200.
    Hopper,
}

impl Kernel {
    /// Every kernel.
    pub const ALL: [Self; 3] =
        [Self::Portable(Tile::Wide), Self::Portable(Tile::Narrow), Self::Hopper];

    /// What `--kernel` calls it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Portable(Tile::Wide) => "tile256",
            Self::Portable(Tile::Narrow) => "tile64",
            Self::Hopper => "hopper",
        }
    }
}

/// The kernels that a back end may pick from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Choice {
    /// The faster portable kernel for each batch.
    Portable,
    /// Also the Hopper kernel, for large batches, where the card and the network allow it and it
    /// passes its start-up check.
    Mixed,
    /// This one for every batch.
    Only(Kernel),
}

impl Choice {
    /// The fastest whose answers do not depend on the batch: in fp16 the kernels round differently.
    pub(super) fn default_for(precision: Precision) -> Self {
        if precision == Precision::Int8 { Self::Mixed } else { Self::Portable }
    }

    /// What `--kernel` calls it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Portable => "portable",
            Self::Mixed => "mixed",
            Self::Only(kernel) => kernel.name(),
        }
    }

    pub(super) fn allows(self, kernel: Kernel) -> bool {
        match self {
            Self::Portable => kernel != Kernel::Hopper,
            Self::Mixed => true,
            Self::Only(only) => only == kernel,
        }
    }

    /// The kernel for `count` positions, and the batch size that its graph is built for.
    ///
    /// The thresholds are near where the kernels' times cross on an H100, at 64 and 192 filters.
    pub(super) fn plan(
        self,
        count: usize,
        slabs: usize,
        multiprocessors: usize,
    ) -> (Kernel, usize) {
        let waves = count.next_multiple_of(multiprocessors);
        let kernel = match self {
            Self::Only(kernel) => kernel,
            // The Hopper kernel gives a board one multiprocessor, where the others spread it out.
            Self::Mixed if 4 * count >= multiprocessors => Kernel::Hopper,
            _ if 2 * Tile::Wide.blocks(count) * slabs < multiprocessors => {
                Kernel::Portable(Tile::Narrow)
            }
            _ => Kernel::Portable(Tile::Wide),
        };
        // Rounding up keeps the number of graphs small. To five significant bits it wastes at most
        // a sixteenth of a batch, as long as it starts no further wave.
        let rounded = count.next_multiple_of(1 << count.ilog2().saturating_sub(4));
        (kernel, if kernel == Kernel::Hopper { rounded.min(waves) } else { rounded })
    }
}

impl FromStr for Choice {
    type Err = BackendError;

    fn from_str(name: &str) -> Result<Self, BackendError> {
        let all = || [Self::Portable, Self::Mixed].into_iter().chain(Kernel::ALL.map(Self::Only));
        all().find(|choice| choice.name() == name).ok_or_else(|| {
            let names: Vec<_> = all().map(Self::name).collect();
            BackendError(format!(
                "no CUDA kernel is named {name:?}; there are {}",
                names.join(", ")
            ))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_plan_covers_its_batch_and_adds_no_wave() {
        for count in 1..=4096 {
            let (kernel, boards) = Choice::Mixed.plan(count, 3, 132);
            assert!((count..=count + count / 16).contains(&boards));
            assert!(kernel != Kernel::Hopper || boards.div_ceil(132) == count.div_ceil(132));
        }
        let names = [1, 20, 40, 133, 1056].map(|count| Choice::Mixed.plan(count, 3, 132).0.name());
        assert_eq!(names, ["tile64", "tile256", "hopper", "hopper", "hopper"]);
        assert_ne!(Choice::Portable.plan(1056, 3, 132).0, Kernel::Hopper);
    }
}
