//! Compiles each file in `kernels/` to a fatbin in `OUT_DIR`. Without nvcc the fatbins are empty,
//! and the crate is CPU only.

use std::{
    env, fs,
    path::{Path, PathBuf},
    process::Command,
};

const KERNELS: [&str; 2] = ["conv", "heads"];
/// A cubin also runs on later cards of its major version, and anything newer compiles the PTX.
const AMPERE_AND_LATER: [&str; 6] = ["sm_80", "sm_86", "sm_89", "sm_90", "sm_100", "sm_120"];

fn main() {
    println!("cargo::rerun-if-changed=kernels");
    println!("cargo::rustc-check-cfg=cfg(cuda_kernels)");
    for variable in ["NVCC", "CUDA_HOME", "CUDA_PATH"] {
        println!("cargo::rerun-if-env-changed={variable}");
    }
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("Cargo sets OUT_DIR"));
    let fatbin = |kernel: &str| out.join(format!("{kernel}.fatbin"));
    let Some(nvcc) = find_nvcc() else {
        println!("cargo::warning=building for the CPU only: no nvcc (see docs/cuda.md)");
        for kernel in KERNELS {
            fs::write(fatbin(kernel), []).expect("OUT_DIR is writable");
        }
        return;
    };

    let version = run(Command::new(&nvcc).arg("--version"));
    let major = version.split_once("release ").and_then(|(_, rest)| rest.split('.').next());
    println!("cargo::rustc-env=HAYAGO_CUDA_MAJOR={}", major.expect("nvcc names its release"));
    // For the tests, which build the stand-in driver against this toolkit.
    println!("cargo::rustc-cfg=cuda_kernels");
    println!("cargo::rustc-env=HAYAGO_NVCC={}", nvcc.display());

    let known = run(Command::new(&nvcc).arg("--list-gpu-code"));
    let targets =
        AMPERE_AND_LATER.iter().filter(|&target| known.lines().any(|line| line == *target));
    for kernel in KERNELS {
        let mut command = Command::new(&nvcc);
        command.args(["--fatbin", "-std=c++17", "-O3", "-lineinfo", "--threads=0", "-Ikernels"]);
        command.args(["-Xfatbin=-compress-all", "-gencode=arch=compute_75,code=sm_75"]);
        command.arg("-gencode=arch=compute_80,code=compute_80");
        command
            .args(targets.clone().map(|target| format!("-gencode=arch=compute_80,code={target}")));
        run(command.arg(format!("kernels/{kernel}.cu")).arg("-o").arg(fatbin(kernel)));
    }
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

fn run(command: &mut Command) -> String {
    let cause = match command.output() {
        Ok(output) if output.status.success() => {
            return String::from_utf8_lossy(&output.stdout).into();
        }
        Ok(output) => String::from_utf8_lossy(&output.stderr).into(),
        Err(error) => error.to_string(),
    };
    eprintln!("{command:?} failed:\n{cause}");
    eprintln!("Set NVCC to a working nvcc, or to nothing for a CPU-only build.");
    std::process::exit(1);
}
