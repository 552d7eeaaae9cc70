use std::fs;

use serde_json::Value;

use crate::support::binary::{Run, hayago};

#[test]
fn a_cpu_profile_accounts_for_every_layer_and_writes_its_files() {
    let folder = tempfile::tempdir().unwrap();
    let (trace, svg) = (folder.path().join("trace.json"), folder.path().join("sweep.svg"));
    let mut command =
        hayago("profile --filters 64 --layers 3 --batch 2 --sweep 4,1,4 --seconds 0.01");
    let json = command.arg("--trace").arg(&trace).arg("--svg").arg(&svg).json();
    let column = |list: &Value, key: &str| -> Vec<f64> {
        list.as_array().unwrap().iter().filter_map(|entry| entry[key].as_f64()).collect()
    };
    let layer = |taps: f64, inputs: f64| 2.0 * 2.0 * 361.0 * taps * inputs * 64.0;
    assert_eq!(
        column(&json["spans"], "operations"),
        [layer(25.0, 48.0), layer(9.0, 64.0), layer(9.0, 64.0), 0.0]
    );
    assert_eq!(column(&json["sweep"], "batch"), [1.0, 4.0]);

    let trace: Value = serde_json::from_str(&fs::read_to_string(trace).unwrap()).unwrap();
    let (starts, lengths) =
        (column(&trace["traceEvents"], "ts"), column(&trace["traceEvents"], "dur"));
    assert_eq!(starts.len(), 4);
    assert!((1..4).all(|step| (starts[step - 1] + lengths[step - 1] - starts[step]).abs() < 1e-6));
    let svg = fs::read_to_string(svg).unwrap();
    assert!(svg.starts_with("<svg") && svg.contains("p99") && !svg.contains("NaN"));
}

#[test]
fn a_file_that_cannot_be_written_does_not_lose_the_table() {
    let mut command =
        hayago("profile --precision fp32 --sweep 1 --seconds 0 --svg no/such/folder.svg");
    assert!(command.fails_with("cannot write no/such/folder.svg").stdout.contains("layer 12 3x3"));
}
