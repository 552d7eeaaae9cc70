//! What nvcc made of the kernels.

use std::{fs, path::Path, process::Command};

use crate::support::binary::Run;

fn dump(what: &str, kernel: &str) -> String {
    let cuobjdump = Path::new(env!("HAYAGO_NVCC")).with_file_name("cuobjdump");
    Command::new(cuobjdump)
        .arg(what)
        .arg(format!("{}/{kernel}.fatbin", env!("OUT_DIR")))
        .succeeds()
        .stdout
}

fn assert_compiled_cleanly(kernel: &str) {
    let log = fs::read_to_string(format!("{}/{kernel}.log", env!("OUT_DIR"))).unwrap();
    let (functions, clean) = (
        log.matches("Compiling entry function").count(),
        " 0 bytes stack frame, 0 bytes spill stores",
    );
    assert!(functions > 0 && log.matches(clean).count() == functions, "{log}");
    // Serialised wgmma and an ignored setmaxnreg are reported with codes from C7500.
    assert!(!log.contains("(C75") && !log.contains("warning"), "{log}");
}

#[test]
fn the_portable_kernels_cover_every_card_and_use_its_tensor_cores() {
    ["conv", "heads"].into_iter().for_each(assert_compiled_cleanly);
    assert!(dump("-lptx", "conv").contains("sm_80"));
    let code = dump("-sass", "conv");
    for architecture in ["sm_75", "sm_80", "sm_86", "sm_89", "sm_90", "sm_100", "sm_120"] {
        let section = code
            .split("code for ")
            .find(|section| section.starts_with(architecture))
            .expect(architecture);
        assert!(["IMMA", "HMMA", "LDSM"].iter().all(|instruction| section.contains(instruction)));
        assert_eq!(section.contains("LDGSTS"), architecture != "sm_75");
    }
}

#[test]
#[cfg(hopper_kernels)]
fn the_hopper_kernel_issues_its_products_back_to_back() {
    ["tower", "products"].into_iter().for_each(assert_compiled_cleanly);
    let code = dump("-sass", "tower");
    for (name, product) in [("tower_int8", "IGMMA.64x192x32"), ("tower_fp16", "HGMMA.64x192x16")] {
        let function =
            code.split("Function : ").find(|function| function.starts_with(name)).unwrap();
        let products: Vec<&str> = function.lines().filter(|line| line.contains(product)).collect();
        // Only the last of a stage's six signals a scoreboard; serialised, each one would.
        assert_eq!(
            (products.len(), products.iter().filter(|line| line.contains("gsb0")).count()),
            (6, 1)
        );
        assert!(
            ["UBLKCP", "STSM", "USETMAXREG"]
                .iter()
                .all(|instruction| function.contains(instruction))
        );
    }
}
