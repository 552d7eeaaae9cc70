//! The CPU kernels, and which of them this processor runs.

use rayon::ThreadPool;

use super::{Tower, winograd::FloatTower};
use crate::net::{BackendError, Heads, Network, Precision};

type Packed = Result<(Box<dyn Tower>, Heads), BackendError>;

/// A kernel that this processor can run.
#[derive(Clone, Copy, Debug)]
pub struct Kernel {
    name: &'static str,
    precision: Precision,
    pack: fn(&Network, Option<&ThreadPool>) -> Packed,
}

fn float<S: pulp::Simd>(simd: Option<S>, network: &Network, pool: Option<&ThreadPool>) -> Packed {
    let simd = simd.ok_or_else(unsupported)?;
    Ok((Box::new(FloatTower::new(simd, network, pool)?), network.heads().clone()))
}

#[cfg(target_arch = "x86_64")]
fn integer<I: super::int8::Isa>(network: &Network, pool: Option<&ThreadPool>) -> Packed {
    let isa = I::detect().ok_or_else(unsupported)?;
    let (tower, heads) = super::int8::Int8Tower::new(isa, network, pool)?;
    Ok((Box::new(tower), heads))
}

fn unsupported() -> BackendError {
    BackendError("this processor lacks the kernel's instructions".into())
}

impl Kernel {
    /// All of them, the fastest of each precision first.
    pub fn available() -> Vec<Self> {
        let mut kernels = Vec::new();
        let mut offer = |supported: bool, name, precision, pack| {
            kernels.extend(supported.then_some(Self { name, precision, pack }));
        };
        #[cfg(target_arch = "x86_64")]
        {
            use pulp::x86::{V3, V4};

            use super::int8::{Avx2, Avx512Bw, Avx512Vnni, AvxVnni, Isa};
            offer(
                Avx512Vnni::detect().is_some(),
                "avx512-vnni",
                Precision::Int8,
                integer::<Avx512Vnni>,
            );
            offer(AvxVnni::detect().is_some(), "avx-vnni", Precision::Int8, integer::<AvxVnni>);
            offer(Avx512Bw::detect().is_some(), "avx512-bw", Precision::Int8, integer::<Avx512Bw>);
            offer(Avx2::detect().is_some(), "avx2", Precision::Int8, integer::<Avx2>);
            offer(V4::is_available(), "avx512", Precision::Fp32, |network, pool| {
                float(V4::try_new(), network, pool)
            });
            offer(V3::is_available(), "avx2", Precision::Fp32, |network, pool| {
                float(V3::try_new(), network, pool)
            });
        }
        #[cfg(target_arch = "aarch64")]
        {
            use pulp::aarch64::Neon;
            offer(Neon::is_available(), "neon", Precision::Fp32, |network, pool| {
                float(Neon::try_new(), network, pool)
            });
        }
        offer(true, "generic", Precision::Fp32, |network, pool| {
            float(Some(pulp::Scalar), network, pool)
        });
        kernels
    }

    /// The fastest kernel that fits. Without a `precision`, int8 is used only for a network that
    /// [prefers it](Network::prefers_int8).
    pub fn choose(
        network: &Network,
        precision: Option<Precision>,
        name: Option<&str>,
    ) -> Result<Self, BackendError> {
        let kernels = Self::available();
        let fits = |kernel: &&Self| {
            let allowed = kernel.precision != Precision::Int8 || network.prefers_int8();
            precision.map_or(allowed, |precision| precision == kernel.precision)
                && name.is_none_or(|name| name == kernel.name)
        };
        kernels.iter().find(fits).copied().ok_or_else(|| {
            let offered: Vec<_> =
                kernels.iter().map(|k| format!("{} {}", k.precision, k.name)).collect();
            BackendError(format!("no such CPU kernel; this processor runs {}", offered.join(", ")))
        })
    }

    /// The instruction set's name.
    pub fn name(self) -> &'static str {
        self.name
    }

    /// The tower's arithmetic.
    pub fn precision(self) -> Precision {
        self.precision
    }

    pub(super) fn pack(self, network: &Network, pool: Option<&ThreadPool>) -> Packed {
        (self.pack)(network, pool)
    }
}
