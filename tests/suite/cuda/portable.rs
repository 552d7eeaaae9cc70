use std::fs;

use crate::support::served::{INFER, Served, boards};
use hayago::net::WIDTHS;

use super::driver::{AMPERE, Driver, TURING};
use crate::support::{
    binary::{Run, converse},
    weights::WeightsFile,
};

#[test]
fn every_kernel_matches_the_reference_at_every_width() {
    for (driver, widths) in [(&AMPERE, &WIDTHS[..]), (&TURING, &WIDTHS[..2])] {
        for filters in widths {
            let json =
                driver.verify(&format!("--filters {filters} --layers 2 --positions 4")).json();
            assert_eq!(
                (json["results"].as_array().unwrap().len(), &json["passed"]),
                (4, &true.into())
            );
        }
    }
}

#[test]
fn the_shipped_network_verifies_and_so_does_each_head_alone() {
    AMPERE.verify("--positions 3").succeeds();
    for head in ["policy", "value"] {
        let file = tempfile::NamedTempFile::new().unwrap();
        fs::write(&file, WeightsFile::changed(|weights| weights.remove(head))).unwrap();
        AMPERE
            .verify("--positions 1 --kernel tile256 --precision int8 --weights")
            .arg(file.path())
            .succeeds();
    }
}

#[test]
fn a_batch_that_is_rounded_up_to_its_graph_gives_the_same_results() {
    let mut command =
        AMPERE.verify("--filters 64 --layers 1 --positions 75 --precision int8 --kernel tile256");
    command.env("STANDIN_SMS", "7").succeeds();
}

#[test]
fn a_match_runs_on_the_gpu_and_opens_as_it_does_on_the_cpu() {
    let play = |backend: &str| {
        let folder = tempfile::tempdir().unwrap();
        let command = format!(
            "match visits=6 policy --games 3 --max-moves 5 --opening-moves 4 --backend {backend} --out"
        );
        let ran = AMPERE.hayago(&command).arg(folder.path()).succeeds();
        assert!(ran.stdout.contains("3 games and 15 moves"), "{}", ran.stdout);
        (ran.stderr, hayago::sgf::read_first(&folder.path().join("game-000002.sgf")).unwrap())
    };
    let ((log, on_gpu), (_, on_cpu)) = (play("auto"), play("cpu"));
    assert!(log.contains("cuda (stand-in GPU 0), int8"), "{log}");
    assert_eq!(on_gpu, on_cpu);
}

#[test]
fn every_gpu_takes_part_and_a_search_rolls_out_while_they_work() {
    let on_two = |arguments| {
        let mut command = AMPERE.hayago(arguments);
        command.env("STANDIN_CAPABILITIES", "86,61,86").env("STANDIN_SMS", "1");
        command
    };
    let ran = on_two("match policy policy --games 2 --max-moves 3 --backend cuda").succeeds();
    assert!(ran.stderr.contains("GPU 0") && ran.stderr.contains("GPU 2"), "{}", ran.stderr);
    let found = on_two("bench search --player lambda=0.5 --visits 16 --threads 1").json();
    assert!(found["evaluations_per_second"].as_f64() < found["per_second"].as_f64(), "{found}");
}

#[test]
fn a_planted_indexing_fault_is_caught_and_never_served() {
    let driver = Driver::with_fault(
        "index",
        800,
        "unsigned(column + x - REACH) < SIDE",
        "unsigned(column + x - REACH) <= SIDE",
    );
    let ran =
        driver.verify("--filters 64 --layers 2 --positions 2").fails_with("4 of 4 kernels failed");
    assert!(ran.stdout.contains("disagrees with the CPU in the tower"));
    driver.hayago("gtp --backend cuda").fails_with("failed its start-up check");
    let log = driver.hayago("gtp").succeeds().stderr;
    assert!(
        log.contains("not using the GPU: the GPU failed its start-up check")
            && log.contains("hayago: cpu")
    );
}

#[test]
fn a_removed_barrier_or_wait_is_caught() {
    let wait = "ptx::cp_async_wait_group<PENDING>();";
    for (name, architecture, sound, faulty) in [
        ("barrier", 800, &*format!("{wait}\n  __syncthreads();"), wait),
        ("wait", 800, wait, "ptx::cp_async_wait_group<PENDING + 1>();"),
        ("head-barrier", 750, "__syncthreads();\n    value =", "value ="),
    ] {
        let driver = Driver::with_fault(name, architecture, sound, faulty);
        driver.verify("--filters 64 --layers 2 --positions 2").fails_with("4 of 4 kernels failed");
    }
}

#[test]
fn an_unusable_gpu_is_reported_with_its_fix() {
    for (variable, value, message) in [
        ("STANDIN_DRIVER", "11040", "supports CUDA 11.4, but this build needs CUDA 1"),
        ("STANDIN_CAPABILITIES", "61", "compute capability 6.1; the kernels need 7.5"),
        ("STANDIN_MEMORY", "100000", "out of memory"),
    ] {
        let log = AMPERE.hayago("gtp").env(variable, value).succeeds().stderr;
        assert!(log.contains(message) && log.contains("hayago: cpu"), "{log}");
        AMPERE.hayago("gtp --backend cuda").env(variable, value).fails_with(message);
    }
    let start = |capabilities| {
        AMPERE.hayago("gtp").env("STANDIN_CAPABILITIES", capabilities).succeeds().stderr
    };
    assert!(start("").starts_with("hayago: cpu"));
    assert!(start("61,86").contains("cuda (stand-in GPU 1)"));
}

#[test]
fn a_gpu_that_dies_gives_errors_and_no_stale_numbers() {
    let dying = |arguments| {
        let mut command = AMPERE.hayago(arguments);
        command.env("STANDIN_BATCHES", "4");
        command
    };
    dying("match --threads 3").fails_with("the GPU failed");
    let replies = converse(&mut dying("gtp --threads 3"), "genmove b / genmove b / list_stones b");
    assert!(replies[..2].iter().all(|reply| reply.starts_with("? the GPU failed")), "{replies:?}");
    assert_eq!(replies[2], "=");

    let server = Served::start(&mut dying("serve --port 0"));
    let statuses = [(); 6].map(|()| server.ask(INFER, "", &boards(1).to_string()).0);
    assert!(statuses.is_sorted() && statuses[4..] == [500, 500], "{statuses:?}");
    let health =
        ["live", "ready"].map(|probe| server.ask(&format!("GET /v2/health/{probe}"), "", "").0);
    assert_eq!(health, [200, 400]);
}
