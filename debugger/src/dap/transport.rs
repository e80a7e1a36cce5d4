//! The protocol's framing on the standard streams: a `Content-Length` header, an empty line, then JSON.

use std::fs::File;
use std::io::{self, ErrorKind, Read, Write};
use std::os::fd::{AsFd, BorrowedFd};
use std::time::Duration;

use serde::Deserialize;
use serde_json::{Value, json};

use crate::process;

#[derive(Deserialize)]
pub struct Request {
    seq: i64,
    pub command: String,
    #[serde(default)]
    pub arguments: Value,
}

pub struct Transport {
    /// Unbuffered, so that it can be polled.
    input: File,
    bytes: Vec<u8>,
    sent: u64,
}

fn malformed(why: impl std::fmt::Display) -> io::Error {
    io::Error::new(
        ErrorKind::InvalidData,
        format!("the editor's message is malformed: {why}"),
    )
}

impl Transport {
    pub fn new() -> io::Result<Transport> {
        let input = io::stdin().as_fd().try_clone_to_owned()?.into();
        Ok(Transport {
            input,
            bytes: Vec::new(),
            sent: 0,
        })
    }

    pub fn input(&self) -> BorrowedFd<'_> {
        self.input.as_fd()
    }

    /// Waits for a request, at most that long for each read. The end of the input is `UnexpectedEof`.
    pub fn request(&mut self, timeout: Option<Duration>) -> io::Result<Option<Request>> {
        loop {
            if let Some(request) = self.take()? {
                return Ok(Some(request));
            }
            if process::readable([Some(self.input())], timeout) == [false] {
                return Ok(None);
            }
            let mut chunk = [0; 1 << 14];
            match self.input.read(&mut chunk)? {
                0 => return Err(ErrorKind::UnexpectedEof.into()),
                length => self.bytes.extend_from_slice(&chunk[..length]),
            }
        }
    }

    fn take(&mut self) -> io::Result<Option<Request>> {
        let Some(end) = self.bytes.windows(4).position(|it| it == b"\r\n\r\n") else {
            return Ok(None);
        };
        let header = String::from_utf8_lossy(&self.bytes[..end]).to_lowercase();
        let length = header.lines().find_map(|line| {
            line.strip_prefix("content-length:")?
                .trim()
                .parse::<u32>()
                .ok()
        });
        let body = end + 4
            ..end + 4 + length.ok_or_else(|| malformed("it has no Content-Length"))? as usize;
        let Some(text) = self.bytes.get(body.clone()) else {
            return Ok(None);
        };
        let request = serde_json::from_slice(text).map_err(malformed)?;
        self.bytes.drain(..body.end);
        Ok(Some(request))
    }

    pub fn respond(&mut self, to: &Request, answer: Result<Value, String>) -> io::Result<()> {
        let mut message = json!({"type": "response", "request_seq": to.seq, "command": to.command, "success": answer.is_ok()});
        match answer {
            Ok(body) => message["body"] = body,
            Err(why) => message["message"] = why.into(),
        }
        self.send(message)
    }

    pub fn event(&mut self, name: &str, body: Value) -> io::Result<()> {
        self.send(json!({"type": "event", "event": name, "body": body}))
    }

    fn send(&mut self, mut message: Value) -> io::Result<()> {
        self.sent += 1;
        message["seq"] = self.sent.into();
        drop_nulls(&mut message);
        let (text, mut output) = (message.to_string(), io::stdout().lock());
        write!(output, "Content-Length: {}\r\n\r\n{text}", text.len())?;
        output.flush()
    }
}

/// An optional field must be absent, not null. Only `dataId` is required, and may be null.
fn drop_nulls(value: &mut Value) {
    match value {
        Value::Object(fields) => {
            fields.retain(|name, field| !field.is_null() || name == "dataId");
            fields.values_mut().for_each(drop_nulls);
        }
        Value::Array(items) => items.iter_mut().for_each(drop_nulls),
        _ => {}
    }
}
