use hayago::{
    cpu::Kernel,
    net::{Network, Precision},
};

use crate::support::weights::{SHIPPED, WeightsFile};

#[test]
fn a_bad_file_is_refused_with_what_was_found_and_expected() {
    let cases: [(Vec<u8>, &str); 12] = [
        (vec![], "found 0 bytes"),
        (SHIPPED[..SHIPPED.len() - 100].into(), "expected a whole safetensors file"),
        (b"PK\x03\x04 and the rest of a zip".into(), "starting \"PK"),
        (
            WeightsFile::changed(|file| file.header.retain(|key, _| key != "format")),
            "expected \"hayago\", but found none",
        ),
        (
            WeightsFile::changed(|file| file.set("format_version", "3")),
            "format_version: expected \"1\" or \"2\", but found \"3\"",
        ),
        (
            WeightsFile::changed(|file| file.fill("tower.3.bias", &[63], 0.0)),
            "tower.3.bias: expected shape [64], but found [63]",
        ),
        (
            WeightsFile::changed(|file| file.fill("policy.bias", &[361], f32::NAN)),
            "policy.bias: expected finite numbers",
        ),
        (
            WeightsFile::changed(|file| file.fill("tower.2.scale", &[64], 0.0)),
            "tower.2.scale: expected scales",
        ),
        (
            WeightsFile::changed(|file| file.fill("tower.0.weight", &[96, 49, 5, 5], 0.0)),
            "but found 96",
        ),
        (WeightsFile::changed(|file| file.remove("tower.5.")), "but found \"tower.10.bias\""),
        (
            WeightsFile::changed(|file| file.remove("value.hidden")),
            "value.hidden.weight: expected a tensor",
        ),
        (
            WeightsFile::changed(|file| file.tensors.retain(|name, _| name.starts_with("tower"))),
            "heads: expected",
        ),
    ];
    for (bytes, message) in cases {
        let error = Network::from_bytes(&bytes).unwrap_err().to_string();
        assert!(error.contains(message), "{error}");
    }
}

#[test]
fn int8_is_the_default_only_after_a_recorded_pass() {
    let default = |bytes: &[u8]| {
        Kernel::choose(&Network::from_bytes(bytes).unwrap(), None, None).unwrap().precision()
    };
    assert_eq!(default(SHIPPED), Kernel::available()[0].precision());
    assert_eq!(
        default(&WeightsFile::changed(|file| file.set("int8_check", "failed"))),
        Precision::Fp32
    );
    assert_eq!(default(&WeightsFile::changed(|file| file.remove(".scale"))), Precision::Fp32);
}

#[test]
fn a_first_layer_of_48_planes_ignores_whose_turn_it_is() {
    let bytes = WeightsFile::changed(|file| file.fill("tower.0.weight", &[64, 48, 5, 5], 1.0));
    let network = Network::from_bytes(&bytes).unwrap();
    let first = &network.tower()[0];
    assert_eq!((first.row(0, 46), first.row(0, 47)), (&[1.0; 64][..], &[0.0; 64][..]));
}
