use std::{io::Write, process::Command};

use hayago::{
    Config, Input, Model, Target,
    go::{Game, KoRule, Size},
    inference::{JSON_LENGTH, Request},
    net::{Network, Runner},
};
use serde_json::{Value, json};

use crate::support::{
    binary::{Run, hayago},
    cpu_backend, random_game,
    served::{INFER, Served, boards, reply},
    weights::WeightsFile,
};

fn serve(options: &str) -> Served {
    Served::start(&mut hayago(&format!("serve --port 0 --threads 1 {options}")))
}

fn client_of(server: &Served) -> Model {
    let mut config = Config::default();
    config.backend = Target::Server(server.url.clone());
    Model::open(&config).unwrap()
}

#[test]
fn clients_get_the_back_ends_own_numbers() {
    let (server, mut inputs) = (serve(""), Vec::new());
    random_game(19, KoRule::Simple, 30, 1, |game| inputs.push(Input::of(game)));
    let expected = Runner::new(&cpu_backend(1)).unwrap().evaluate(&inputs).unwrap();
    assert_eq!(client_of(&server).evaluate(inputs.clone()).unwrap(), expected);

    // Nested, with White to move and the default komi, and as an editor on Windows saves it.
    let tensor = json!({ "name": "planes", "datatype": "UINT64", "shape": [1, 361], "data": [inputs[1].planes[..]] });
    let body = format!(
        "\u{feff}{:#}\n",
        json!({ "id": "\"x\"", "inputs": [tensor], "outputs": [{ "name": "value" }] })
    );
    let found: Value =
        serde_json::from_str(&server.ask(INFER, "", &body.replace('\n', "\r\n")).1).unwrap();
    assert_eq!((&found["id"], &found["outputs"][0]["shape"]), (&json!("\"x\""), &json!([1])));
    assert_eq!(found["outputs"][0]["data"][0].as_f64().unwrap() as f32, expected[1].value);
    server.wait_for("hayago_positions_total 31");

    let play = |backend: &str| {
        let terms =
            "match visits=8,leaves=1 policy --games 2 --max-moves 20 --concurrency 1 --threads 1";
        hayago(&format!("{terms} --backend {backend}")).json()["players"].clone()
    };
    assert_eq!(play(&server.url), play("cpu"));
    hayago(&format!("bench net --filters 64 --backend {}", server.url))
        .fails_with("cannot be done on a server");
    hayago(&format!("gtp --weights x --backend {}", server.url)).fails_with("its own weights");
}

#[test]
fn a_bad_request_is_refused_with_its_cause() {
    let server = serve("--queue 4");
    let changed = |key: &str, value: Value| {
        let mut body = boards(1);
        *body.pointer_mut(key).unwrap() = value;
        body.to_string()
    };
    let planes = &boards(1)["inputs"][0];
    let komi = |data| json!({ "name": "komi", "datatype": "FP32", "shape": [1], "data": [data] });
    for (body, cause) in [
        ("".into(), "bad JSON"),
        ("[".repeat(100_000), "bad JSON"),
        (changed("/inputs", json!([])), "bad JSON"),
        (changed("/inputs", json!([planes, planes])), "is repeated"),
        (changed("/inputs", json!([komi(7.5)])), "planes is missing"),
        (changed("/inputs", json!([planes, komi(1e30)])), "is not from -722 to 722"),
        (changed("/inputs/0/datatype", json!("FP32")), "must be UINT64 [1, 361]"),
        (changed("/inputs/0/shape", json!([1, 19, 19])), "must be UINT64 [1, 361]"),
        (changed("/inputs/0/shape", json!([u64::MAX, 361])), "1 to 4096 positions"),
        (changed("/inputs/0/data", json!([1, 2])), "does not fill"),
        (changed("/inputs/0/data", json!(vec![0; 362])), "more numbers"),
        (changed("/inputs/0/data/5", json!(-1)), "the data of planes"),
        (boards(5).to_string(), "queues 4 positions"),
    ] {
        let (status, text) = server.ask(INFER, "", &body);
        assert!(status == 400 && text.contains(cause), "{cause}: {status} {text}");
    }
    assert_eq!(server.ask(INFER, &format!("{JSON_LENGTH}: 99\r\n"), "{}").0, 400);
    assert_eq!(server.ask(INFER, "Content-Encoding: gzip\r\n", "").0, 415);
    assert_eq!(server.ask("GET /v2/models/other", "", "").0, 404);
    assert_eq!(reply(server.send(INFER, "", 1 << 40, b"")).0, 413);
    assert_eq!(server.ask(INFER, "", &boards(4).to_string()).0, 200);
}

#[test]
fn only_this_machines_programs_or_a_tokens_holders_are_served() {
    // An address that is set aside for documentation, and is refused before any socket is made.
    hayago("serve --host 192.0.2.1").env_remove("HAYAGO_TOKEN").fails_with("needs a token");
    let open = serve("");
    assert!(open.url.starts_with("http://127.0.0.1:"));
    for (headers, status) in
        [("Host: [::1]:80\r\n", 200), ("Host: a.example\r\n", 403), ("Origin: null\r\n", 403)]
    {
        assert_eq!(open.ask("GET /v2", headers, "").0, status, "{headers}");
    }

    let guarded = Served::start(hayago("serve --port 0").env("HAYAGO_TOKEN", "sesame"));
    for route in ["GET /v2", "GET /metrics", "GET /v2/models/hayago", INFER] {
        for headers in ["", "Authorization: Bearer sesam\r\n", "Authorization: Basic sesame\r\n"] {
            assert_eq!(guarded.ask(route, headers, "").0, 401);
        }
    }
    assert_eq!(guarded.ask("GET /v2/health/ready", "", "").0, 200);
    let client = || hayago(&format!("bench net --seconds 0 --backend {}", guarded.url));
    client().env("HAYAGO_TOKEN", "sesame").succeeds();
    client().env("HAYAGO_TOKEN", "other").fails_with("the bearer token is missing or wrong");
}

#[test]
fn a_client_that_stalls_is_dropped_and_harms_no_other() {
    let server = serve("--timeout 0.5");
    let (stalled, mut noisy) = (server.send(INFER, "", 1000, b"{"), server.connect());
    noisy.write_all(&[0xff; 100]).unwrap();
    assert_eq!(server.ask(INFER, "", &boards(1).to_string()).0, 200);
    assert_eq!((reply(stalled).0, reply(noisy).0), (408, 400));
}

#[test]
fn connections_beyond_the_limit_are_refused() {
    let server = serve("--connections 2");
    let held = [server.connect(), server.connect()];
    assert_eq!(reply(server.connect()), (503, r#"{"error":"too many connections"}"#.into()));
    drop(held);
    server.wait_for("hayago_connections 1");
}

#[test]
fn a_full_queue_refuses_and_a_signal_lets_it_finish() {
    let mut server = serve("--queue 300 --precision fp32 --kernel generic");
    let inputs = vec![Input::of(&Game::new(Size::FULL)); 300];
    let message = Request::write(&inputs, Network::embedded().unwrap().summary().checksum);
    let header = format!("{JSON_LENGTH}: {}\r\n", message.json_length.unwrap());
    let send = || server.send(INFER, &header, message.bytes.len(), &message.bytes);
    // A client that vanishes gives its places back.
    let vanishing = send();
    server.wait_for("hayago_queued_positions 300");
    drop(vanishing);
    server.wait_for("hayago_queued_positions 0");

    let accepted = send();
    server.wait_for("hayago_queued_positions 300");
    assert_eq!(
        server.ask(INFER, "", &boards(1).to_string()),
        (503, r#"{"error":"the queue is full"}"#.into())
    );
    Command::new("kill").arg(server.process.id().to_string()).succeeds();
    assert_eq!(reply(accepted).0, 200);
    assert!(server.process.wait().unwrap().success());
}

#[test]
fn a_client_outlasts_a_restart_but_not_a_change_of_weights() {
    let (first, game) = (serve(""), Game::new(Size::FULL));
    let (model, port) = (client_of(&first), first.url.rsplit(':').next().unwrap().to_owned());
    let before = model.evaluate_one(&game).unwrap();
    drop(first);
    let pending = model.submit(vec![Input::of(&game)]);
    let second = Served::start(&mut hayago(&format!("serve --port {port}")));
    assert_eq!(pending.wait().unwrap(), [before]);
    drop(second);

    let other = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&other, WeightsFile::changed(|file| file.fill("policy.bias", &[361], 0.0)))
        .unwrap();
    let _third = Served::start(hayago(&format!("serve --port {port} --weights")).arg(other.path()));
    assert!(model.evaluate_one(&game).unwrap_err().to_string().contains("other weights"));
}
