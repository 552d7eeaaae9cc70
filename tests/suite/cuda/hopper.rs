use super::driver::{AMPERE, Driver, HOPPER};
use crate::support::binary::Run;

const TINY: &str = "--filters 192 --layers 2 --positions 1 --kernel hopper";

#[test]
fn it_is_exact_in_int8_and_close_in_fp16_at_every_width() {
    // Five boards on two multiprocessors: several boards a block, and a ragged last wave. The
    // depths give odd and even numbers of jobs, and so each hand-over from one board to the next.
    for (filters, precisions) in [(64, 2), (128, 2), (192, 2), (256, 1)] {
        for layers in [1, 2, 3] {
            let arguments =
                format!("--filters {filters} --layers {layers} --positions 5 --kernel hopper");
            let json = HOPPER.verify(&arguments).env("STANDIN_SMS", "2").json();
            assert_eq!(
                (json["results"].as_array().unwrap().len(), &json["passed"]),
                (precisions, &true.into())
            );
        }
    }
    HOPPER.verify("--positions 3 --kernel hopper").env("STANDIN_SMS", "1").succeeds();
}

#[test]
fn it_serves_by_default_but_only_where_it_fits() {
    let bench = "bench net --seconds 0 --batch 1 --layers 1 --filters";
    let kernel = |driver: &Driver, rest: &str| {
        driver.hayago(&format!("{bench} {rest}")).json()["backend"]["kernel"].clone()
    };
    assert_eq!(kernel(&HOPPER, "64"), "mixed");
    assert_eq!(kernel(&HOPPER, "64 --precision fp16"), "portable");
    assert_eq!(kernel(&HOPPER, "64 --kernel portable"), "portable");
    assert_eq!(kernel(&HOPPER, "384 --kernel mixed"), "portable");
    assert_eq!(kernel(&AMPERE, "64 --kernel mixed"), "portable");
    HOPPER
        .hayago(&format!("{bench} 256 --kernel hopper --precision fp16"))
        .fails_with("and 192 in fp16");
    AMPERE.hayago(&format!("{bench} 64 --kernel hopper")).fails_with("needs an H100");
}

#[test]
fn each_removed_fence_or_wait_is_caught() {
    for (name, sound, faulty) in [
        ("proxy", "ptx::fence_proxy_async();\n    arrive_as_warp", "arrive_as_warp"),
        ("slot", "slots.wait_free(slot, patience);\n    Board::write_layer", "Board::write_layer"),
        ("products", "ptx::wgmma_wait_group<1>();\n        pay();", "pay();"),
    ] {
        Driver::with_fault(name, 900, sound, faulty)
            .verify(TINY)
            .fails_with("2 of 2 kernels failed");
    }
}

#[test]
fn a_barrier_that_never_opens_is_an_error_and_the_portable_kernel_takes_over() {
    let driver = Driver::with_fault("stuck", 900, "arrive_as_warp(turn(job.number + 1));", "");
    let bench = "bench net --filters 64 --layers 2 --seconds 0 --batch 1 --kernel";
    driver
        .hayago(&format!("{bench} hopper"))
        .env("STANDIN_SMS", "1")
        .fails_with("timed out at a barrier");
    let log = driver.hayago(&format!("{bench} mixed")).env("STANDIN_SMS", "1").succeeds().stderr;
    assert!(
        log.contains("not using the Hopper kernel") && log.contains("int8, kernel portable"),
        "{log}"
    );
}

#[test]
fn the_experiments_see_a_wrong_shift() {
    for precision in ["int8", "fp16"] {
        let json =
            HOPPER.hayago(&format!("bench wgmma --seconds 0 --precision {precision}")).json();
        assert_eq!(json["inexact_shifts"], serde_json::json!([]));
    }
    let driver = Driver::with_fault("shift", 900, "| p.shift)", "| p.shift % 21)");
    driver.hayago("bench wgmma --seconds 0").fails_with("not exact: [21]");
}

#[test]
fn a_profile_has_each_launch_and_each_layer_of_the_fused_kernel() {
    let steps = |kernel: &str| {
        let command = format!(
            "profile --filters 64 --layers 2 --batch 1 --sweep 1 --seconds 0 --kernel {kernel}"
        );
        let spans = HOPPER.hayago(&command).json()["spans"].as_array().unwrap().clone();
        assert!(
            spans.iter().all(|span| span["resources"].is_object() == (span["kind"] == "kernel"))
        );
        let seconds: Vec<f64> =
            spans.iter().map(|span| span["seconds"].as_f64().unwrap()).collect();
        (
            spans.iter().map(|span| span["name"].as_str().unwrap()).collect::<Vec<_>>().join(", "),
            seconds,
        )
    };
    assert_eq!(
        steps("tile64").0,
        "copy in, layer 1 5x5 (tile64), layer 2 3x3 (tile64), heads, copy out"
    );
    let (names, seconds) = steps("hopper");
    assert_eq!(names, "copy in, tower (hopper), layer 1 5x5, layer 2 3x3, heads, copy out");
    assert!((seconds[2] + seconds[3] - seconds[1]).abs() < 1e-9);
}
