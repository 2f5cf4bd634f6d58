//! The envelope of every saved file: a format, a version, a checksum and a body, as JSON.

use std::fmt::Display;

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::{Error, FileFault};

/// What every format's tag starts with.
const FAMILY: &str = "trisect-";

#[derive(Serialize, Deserialize)]
struct Envelope<'a> {
    format: String,
    version: u32,
    /// CRC-32 of the body's text. It catches accidents, not forgers.
    #[serde(default)]
    checksum: u32,
    #[serde(borrow, default)]
    body: Option<&'a RawValue>,
}

/// A kind of file.
pub(crate) struct Format {
    /// As in "this is no trisect model".
    pub kind: &'static str,
    /// The version that is written, and the latest that is read.
    pub version: u32,
    /// What makes a new one.
    pub remedy: &'static str,
}

/// What an envelope holds.
pub(crate) struct Body<'a> {
    pub version: u32,
    pub json: &'a str,
}

pub(super) fn starts_envelope(bytes: &[u8]) -> bool {
    starts_with_tag(bytes, &format!("\"{FAMILY}"))
}

fn starts_with_tag(bytes: &[u8], tag: &str) -> bool {
    bytes.starts_with(b"{") && String::from_utf8_lossy(&bytes[..bytes.len().min(64)]).contains(tag)
}

impl Format {
    pub fn write(&self, body: &impl Serialize) -> Result<Vec<u8>, Error> {
        let body = serde_json::value::to_raw_value(body).map_err(|cause| self.damaged(cause))?;
        let checksum = crc32fast::hash(body.get().as_bytes());
        let envelope =
            Envelope { format: self.tag(), version: self.version, checksum, body: Some(&body) };
        let mut bytes = serde_json::to_vec(&envelope).map_err(|cause| self.damaged(cause))?;
        bytes.push(b'\n');
        Ok(bytes)
    }

    pub fn read<'a>(&self, bytes: &'a [u8]) -> Result<Body<'a>, Error> {
        let is_ours = starts_with_tag(bytes, &self.tag());
        let Envelope { format, version, checksum, body } = match serde_json::from_slice(bytes) {
            Ok(envelope) => envelope,
            Err(cause) if cause.is_eof() && (bytes.is_empty() || is_ours) => {
                return Err(self.damaged("it is cut off"));
            }
            Err(cause) if is_ours => return Err(self.damaged(cause)),
            Err(_) => return Err(self.refuse(FileFault::Foreign)),
        };
        if format != self.tag() {
            return Err(self.refuse(FileFault::OtherFormat(format)));
        }
        if version > self.version {
            return Err(self.refuse(FileFault::Newer(version)));
        }
        match body.map(RawValue::get) {
            Some(json) if version > 0 && crc32fast::hash(json.as_bytes()) == checksum => {
                Ok(Body { version, json })
            }
            _ => Err(self.damaged("it was edited, so its checksum is wrong")),
        }
    }

    pub fn parse<'a, T: Deserialize<'a>>(&self, json: &'a str) -> Result<T, Error> {
        serde_json::from_str(json).map_err(|cause| self.damaged(cause))
    }

    pub fn damaged(&self, cause: impl Display) -> Error {
        self.refuse(FileFault::Damaged(cause.to_string()))
    }

    /// An error unless something that every such file satisfies holds.
    pub fn expect(&self, holds: bool, what: &str) -> Result<(), Error> {
        if holds { Ok(()) } else { Err(self.damaged(format_args!("its {what} are not valid"))) }
    }

    fn refuse(&self, fault: FileFault) -> Error {
        Error::SavedFile { kind: self.kind, remedy: self.remedy, fault }
    }

    fn tag(&self) -> String {
        format!("{FAMILY}{}", self.kind)
    }
}
