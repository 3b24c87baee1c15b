//! Standard input, with a limit on the size of one message.

use std::io::{self, BufRead, Read, Write};

use regex::bytes::Regex;
use serde_json::{Value, json};
use tokio::io::{AsyncWriteExt, DuplexStream};
use tokio::runtime::Handle;

/// Arguments are goals, notes and paths, and a model writes far less than this in one reply.
const MAX_MESSAGE_BYTES: usize = 4 << 20;
/// How much of each end of a longer message is searched for its id.
const END_BYTES: usize = 512;
const INVALID_REQUEST: i32 = -32600;

/// The messages that fit. A longer one is answered with an error, and the session goes on.
pub(super) fn messages() -> DuplexStream {
    let (mut sender, receiver) = tokio::io::duplex(64 << 10);
    let runtime = Handle::current();
    std::thread::spawn(move || -> io::Result<()> {
        let mut stdin = io::stdin().lock();
        loop {
            let line = read_piece(&mut stdin)?;
            if line.is_empty() {
                return Ok(());
            } else if line.len() <= MAX_MESSAGE_BYTES {
                runtime.block_on(sender.write_all(&line))?;
            } else {
                refuse(line, &mut stdin)?;
            }
        }
    });
    receiver
}

/// A line, or one byte more than fits.
fn read_piece(input: &mut impl BufRead) -> io::Result<Vec<u8>> {
    let mut piece = Vec::new();
    input.take(MAX_MESSAGE_BYTES as u64 + 1).read_until(b'\n', &mut piece)?;
    Ok(piece)
}

/// Skips the rest of the message. Clients put its id before or after the arguments.
fn refuse(mut tail: Vec<u8>, input: &mut impl BufRead) -> io::Result<()> {
    let id_in = |pattern: &str, bytes: &[u8]| {
        let pattern = Regex::new(&pattern.replace("ID", r#""id" *: *(-?[0-9]+|"[^"]*")"#)).ok()?;
        serde_json::from_slice::<Value>(pattern.captures(bytes)?.get(1)?.as_bytes()).ok()
    };
    let first = id_in(r"^[^{]*\{[^{]*?ID", &tail[..END_BYTES]);
    loop {
        tail.drain(..tail.len().saturating_sub(END_BYTES));
        let piece = if tail.ends_with(b"\n") { Vec::new() } else { read_piece(input)? };
        if piece.is_empty() {
            break;
        }
        tail.extend(piece);
    }
    let id = first.or_else(|| id_in(r"ID[^{}]*\}[^}]*$", &tail));
    let limit = MAX_MESSAGE_BYTES >> 20;
    let message = format!("the message is larger than {limit} MB, the limit; send less");
    let error = json!({"code": INVALID_REQUEST, "message": message});
    let reply = json!({"jsonrpc": "2.0", "id": id, "error": error});
    io::stdout().lock().write_all(format!("{reply}\n").as_bytes())
}
