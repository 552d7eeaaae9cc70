//! Every parser of ours, fed with bytes. None may panic, hang or break its promise.

use std::{
    io::{self, Cursor},
    sync::{Arc, LazyLock},
};

use hayago::{
    analysis::{self, Resources, Surveyor},
    constant::ConstantBackend,
    engine::{Player, Settings},
    eval::Evaluator,
    go::{Game, Position, Size},
    gtp::{self, Equipment, Session},
    inference::{Message, Request},
    net::Network,
    rollout::{Patterns, Playout},
    search::Models,
    sgf,
};

/// A valid input, and the parser.
type Target = (&'static str, fn(&[u8]));

pub const ALL: [Target; 7] = [
    (
        r"(;CA[UTF-8]SZ[9]KM[6.5]HA[2]RE[B+R]PB[a\]]AB[cc:dd]PL[W];W[ee]C[x](;B[];W[tt])(;AE[cc]))",
        records,
    ),
    (
        "boardsize 7\n1 komi 0.5\nfixed_handicap 2\nplay w d4\nundo\nkgs-time_settings byoyomi 1 1 1\n\
         time_left b 1 1\nkata-set-rules {\"ko\":\"SIMPLE\"}\nlz-genmove_analyze w 1 avoid w a1:b2 1\n\
         final_status_list dead\nshowboard\n",
        commands,
    ),
    ("paper,visits=9,clock=1+2x3,lambda=0.5,name=a,gtp:'b c' d,seconds=1", player),
    (
        r#"{"id":"a","moves":[["B","C3"],["W","(1,1)"]],"initialStones":[["B","A1"]],"rules":"aga","komi":1,"boardXSize":5,"boardYSize":5,"analyzeTurns":[0,2],"includePolicy":true,"avoidMoves":[{"player":"b","moves":["pass"],"untilDepth":2}]}"#,
        queries,
    ),
    (
        r#"{"id":"a","inputs":[{"name":"komi","datatype":"FP32","shape":[1],"data":[1]},{"name":"planes","datatype":"UINT64","shape":[1,361],"parameters":{"binary_data_size":2888}}],"outputs":[{"name":"value"}]}"#,
        request,
    ),
    ("\x08\0\0a", |edits| {
        _ = Network::from_bytes(&edited(
            include_bytes!("../../../weights/small.safetensors"),
            edits,
        ))
    }),
    ("\x08\0\0a", patterns),
];

static PATTERNS: LazyLock<Arc<Patterns>> = LazyLock::new(|| Patterns::embedded().unwrap().into());

fn evaluator() -> Evaluator {
    Evaluator::new(&ConstantBackend::new(1, 1), 0, 0).unwrap()
}

fn records(bytes: &[u8]) {
    for record in sgf::records(&sgf::decode(bytes)).flatten() {
        let again = sgf::records(&record.to_string()).next().unwrap().unwrap();
        assert!(again.moves().eq(record.moves()));
        _ = record.game_before(None, &Game::new(Size::FULL));
    }
}

fn commands(bytes: &[u8]) {
    // Those two commands would take noise for the name of a file, even with control bytes in them.
    let letters: String =
        String::from_utf8_lossy(bytes).chars().filter(char::is_ascii_graphic).collect();
    if letters.contains("sgf") {
        return;
    }
    let (evaluator, models) = (&evaluator(), Models::new(PATTERNS.clone()));
    let equipment = Equipment {
        evaluator,
        models,
        threads: 1,
        tree_bytes: 0,
        seed: 0,
        ponders: false,
        name: "",
        version: "",
        log: |_| {},
    };
    let settings = Settings { visits: Some(2), ..Settings::default() };
    let mut session =
        Session::new(Game::new(Size::FULL), Player::default(), settings, equipment).unwrap();
    let mut output = Vec::new();
    gtp::serve(&mut session, Cursor::new(bytes.to_vec()), &mut output).unwrap();
    assert!(
        String::from_utf8(output)
            .unwrap()
            .split_terminator("\n\n")
            .all(|reply| reply.starts_with(['=', '?']))
    );
}

fn player(bytes: &[u8]) {
    if let Ok(player) = String::from_utf8_lossy(bytes).parse::<Player>() {
        let budget = player.budget(player.clock.as_ref(), &Position::new(Size::FULL));
        assert!(budget.is_none_or(|budget| budget.limit.is_finite()));
    }
}

fn queries(bytes: &[u8]) {
    static RESOURCES: LazyLock<Resources> = LazyLock::new(|| Resources {
        evaluator: evaluator(),
        surveyor: Surveyor::new(PATTERNS.clone()).unwrap(),
        method: Default::default(),
        models: Models::new(PATTERNS.clone()),
        threads: 1,
        tree_bytes: 0,
        seed: 0,
    });
    // A query may ask for an endless search.
    let is_long = String::from_utf8_lossy(bytes).contains("maxVisits");
    let stop = if is_long { r#"{"id":"","action":"terminate_all"}"# } else { "" };
    let input = [bytes, b"\n", stop.as_bytes()].concat();
    analysis::serve(&RESOURCES, 2, &input[..], io::sink()).unwrap();
}

fn request(bytes: &[u8]) {
    let message = Message { json_length: Some(bytes.len()), bytes: [bytes, &[0; 2888]].concat() };
    if let Ok(request) = Request::read(&message) {
        assert!(request.inputs.iter().all(|input| input.komi.is_finite()));
    }
}

/// A file is too large to be guessed, so each four bytes change one of a good one: three say where,
/// in its header if the third is even.
fn edited(file: &[u8], edits: &[u8]) -> Vec<u8> {
    let (mut file, header) =
        (file.to_vec(), 8 + usize::from(u16::from_le_bytes([file[0], file[1]])));
    for &[low, middle, high, byte] in edits.as_chunks().0 {
        let span = if high % 2 == 0 { header } else { file.len() };
        file[u32::from_le_bytes([low, middle, high / 2, 0]) as usize % span] = byte;
    }
    file
}

fn patterns(edits: &[u8]) {
    if let Ok(patterns) = Patterns::from_bytes(&edited(
        include_bytes!("../../../weights/patterns.safetensors"),
        edits,
    )) {
        let mut random = <rand_xoshiro::SplitMix64 as rand::SeedableRng>::seed_from_u64(0);
        Playout::new(&patterns, &Position::new(Size::FULL)).finish(&mut random);
    }
}
