//! A `hayago serve` on loopback, and plain HTTP for it.

use std::{
    io::{BufRead, BufReader, Read, Write},
    net::TcpStream,
    process::{Child, Command, Stdio},
};

use serde_json::{Value, json};

pub const INFER: &str = "POST /v2/models/hayago/infer";

pub struct Served {
    pub process: Child,
    pub url: String,
}

impl Served {
    pub fn start(command: &mut Command) -> Self {
        let mut process =
            command.arg("--json").stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        let line = BufReader::new(process.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        Self {
            process,
            url: serde_json::from_str::<Value>(&line).unwrap()["url"].as_str().unwrap().into(),
        }
    }

    pub fn connect(&self) -> TcpStream {
        TcpStream::connect(&self.url["http://".len()..]).unwrap()
    }

    /// Sends a request that promises `length` bytes, and does not wait. Each header ends in CRLF.
    pub fn send(&self, route: &str, headers: &str, length: usize, body: &[u8]) -> TcpStream {
        let (mut stream, host) =
            (self.connect(), if headers.contains("Host") { "" } else { "Host: localhost\r\n" });
        let head = format!(
            "{route} HTTP/1.1\r\n{host}{headers}Connection: close\r\nContent-Length: {length}\r\n\r\n"
        );
        _ = stream.write_all(&[head.as_bytes(), body].concat());
        stream
    }

    pub fn ask(&self, route: &str, headers: &str, body: &str) -> (u16, String) {
        reply(self.send(route, headers, body.len(), body.as_bytes()))
    }

    /// Waits until the metrics have this line.
    pub fn wait_for(&self, line: &str) {
        while !self.ask("GET /metrics", "", "").1.lines().any(|found| found == line) {
            std::thread::yield_now();
        }
    }
}

impl Drop for Served {
    fn drop(&mut self) {
        _ = self.process.kill();
        _ = self.process.wait();
    }
}

/// The status and the body.
pub fn reply(mut stream: TcpStream) -> (u16, String) {
    let mut bytes = Vec::new();
    _ = stream.read_to_end(&mut bytes);
    let text = String::from_utf8_lossy(&bytes);
    (text[9..12].parse().unwrap(), text.split_once("\r\n\r\n").unwrap().1.into())
}

/// A request for so many empty boards, in JSON.
pub fn boards(count: usize) -> Value {
    let planes =
        hayago::Input::of(&hayago::go::Game::new(hayago::go::Size::FULL)).planes.repeat(count);
    json!({ "inputs": [{ "name": "planes", "datatype": "UINT64", "shape": [count, 361], "data": planes }] })
}
