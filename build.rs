//! Compiles each file in `kernels/` to a fatbin in `OUT_DIR`. Without nvcc the fatbins are empty,
//! and the crate is CPU only.

use std::{
    env, fs,
    path::{Path, PathBuf},
    process::Command,
};

const PORTABLE: [&str; 2] = ["conv", "heads"];
const HOPPER: [&str; 2] = ["tower", "products"];
/// The first toolkit whose `wgmma` multiplies signed by unsigned bytes.
const FIRST_FOR_HOPPER: (u32, u32) = (12, 4);
/// A cubin also runs on later cards of its major version, and anything newer compiles the PTX.
const AMPERE_AND_LATER: [&str; 6] = ["sm_80", "sm_86", "sm_89", "sm_90", "sm_100", "sm_120"];

fn main() {
    println!("cargo::rerun-if-changed=kernels");
    println!("cargo::rustc-check-cfg=cfg(cuda_kernels, hopper_kernels)");
    for variable in ["NVCC", "CUDA_HOME", "CUDA_PATH"] {
        println!("cargo::rerun-if-env-changed={variable}");
    }
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("Cargo sets OUT_DIR"));
    let fatbin = |kernel: &str| out.join(format!("{kernel}.fatbin"));
    for kernel in PORTABLE.into_iter().chain(HOPPER) {
        fs::write(fatbin(kernel), []).expect("OUT_DIR is writable");
    }
    let Some(nvcc) = find_nvcc() else {
        return println!("cargo::warning=building for the CPU only: no nvcc (see docs/cuda.md)");
    };
    let release = release(&nvcc).expect("nvcc names its release");
    println!("cargo::rustc-env=HAYAGO_CUDA_MAJOR={}", release.0);
    // For the tests, which build the stand-in driver against this toolkit.
    println!("cargo::rustc-cfg=cuda_kernels");
    println!("cargo::rustc-env=HAYAGO_NVCC={}", nvcc.display());

    let compile = |kernel: &str, targets: &[String]| {
        let mut command = Command::new(&nvcc);
        command.args(["--fatbin", "-std=c++17", "-O3", "-lineinfo", "--threads=0", "-Ikernels"]);
        command.args(["-Xfatbin=-compress-all", "-Xptxas=-v"]).args(targets);
        let output = run(command.arg(format!("kernels/{kernel}.cu")).arg("-o").arg(fatbin(kernel)));
        // The tests read this for spills and for warnings of serialised wgmma.
        fs::write(out.join(format!("{kernel}.log")), output).expect("OUT_DIR is writable");
    };
    let target = |source: &str, code: &str| format!("-gencode=arch=compute_{source},code={code}");
    let known = run(Command::new(&nvcc).arg("--list-gpu-code"));
    let later = AMPERE_AND_LATER.into_iter().filter(|code| known.lines().any(|line| line == *code));
    let mut targets = vec![target("75", "sm_75"), target("80", "compute_80")];
    targets.extend(later.map(|code| target("80", code)));
    PORTABLE.into_iter().for_each(|kernel| compile(kernel, &targets));
    if release >= FIRST_FOR_HOPPER {
        println!("cargo::rustc-cfg=hopper_kernels");
        HOPPER.into_iter().for_each(|kernel| compile(kernel, &[target("90a", "sm_90a")]));
    }
}

/// From a line such as "Cuda compilation tools, release 13.0, V13.0.88".
fn release(nvcc: &Path) -> Option<(u32, u32)> {
    let version = run(Command::new(nvcc).arg("--version"));
    let (major, minor) = version.split_once("release ")?.1.split(',').next()?.split_once('.')?;
    Some((major.parse().ok()?, minor.parse().ok()?))
}

/// `NVCC` if it is set, where an empty value asks for a CPU-only build; else the usual places.
fn find_nvcc() -> Option<PathBuf> {
    if let Some(chosen) = env::var_os("NVCC") {
        return (!chosen.is_empty()).then(|| chosen.into());
    }
    let homes = ["CUDA_HOME", "CUDA_PATH"].into_iter().filter_map(env::var_os);
    let path = env::var_os("PATH").unwrap_or_default();
    homes
        .map(|home| Path::new(&home).join("bin"))
        .chain(env::split_paths(&path))
        .chain([PathBuf::from("/usr/local/cuda/bin")])
        .map(|folder| folder.join(format!("nvcc{}", env::consts::EXE_SUFFIX)))
        .find(|candidate| candidate.is_file())
}

/// Returns all that it printed.
fn run(command: &mut Command) -> String {
    let cause = match command.output() {
        Ok(output) if output.status.success() => {
            return String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into();
        }
        Ok(output) => String::from_utf8_lossy(&output.stderr).into(),
        Err(error) => error.to_string(),
    };
    eprintln!("{command:?} failed:\n{cause}");
    eprintln!("Set NVCC to a working nvcc, or to nothing for a CPU-only build.");
    std::process::exit(1);
}
