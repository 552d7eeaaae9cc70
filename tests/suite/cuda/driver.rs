//! Builds the stand-in driver, and runs the binary on it.

use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
    sync::LazyLock,
};

use crate::support::binary::{Run, hayago};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

pub static TURING: LazyLock<Driver> =
    LazyLock::new(|| Driver::build("turing", 750, &Path::new(ROOT).join("kernels")));
pub static AMPERE: LazyLock<Driver> =
    LazyLock::new(|| Driver::build("ampere", 800, &Path::new(ROOT).join("kernels")));

pub static HOPPER: LazyLock<Driver> =
    LazyLock::new(|| Driver::build("hopper", 900, &Path::new(ROOT).join("kernels")));

pub struct Driver(PathBuf);

impl Driver {
    fn folder(name: &str) -> PathBuf {
        Path::new(env!("CARGO_TARGET_TMPDIR")).join("standin").join(name)
    }

    fn build(name: &str, architecture: u32, kernels: &Path) -> Self {
        let out = Self::folder(name);
        fs::create_dir_all(&out).unwrap();
        // Some test runners give each test a process of its own.
        let lock = fs::File::create(out.join("lock")).unwrap();
        lock.lock().unwrap();
        Command::new("make")
            .current_dir(Path::new(ROOT).join("tests/standin"))
            .args([format!("OUT={}", out.display()), format!("KERNELS={}", kernels.display())])
            .args([format!("ARCH={architecture}"), format!("NVCC={}", env!("HAYAGO_NVCC"))])
            .succeeds();
        Self(out)
    }

    /// Built from a copy of the kernels in which `sound` has become `faulty`.
    pub fn with_fault(name: &str, architecture: u32, sound: &str, faulty: &str) -> Self {
        let (copy, mut planted) = (Self::folder(name).join("kernels"), 0);
        fs::create_dir_all(&copy).unwrap();
        for entry in fs::read_dir(Path::new(ROOT).join("kernels")).unwrap().flatten() {
            if let Ok(source) = fs::read_to_string(entry.path()) {
                planted += source.matches(sound).count();
                fs::write(copy.join(entry.file_name()), source.replace(sound, faulty)).unwrap();
            }
        }
        assert_eq!(planted, 1, "{sound}");
        Self::build(name, architecture, &copy)
    }

    pub fn hayago(&self, arguments: &str) -> Command {
        let mut command = hayago(arguments);
        command.env("LD_LIBRARY_PATH", &self.0);
        command
    }

    pub fn verify(&self, arguments: &str) -> Command {
        self.hayago(&format!("verify --backend cuda {arguments}"))
    }
}
