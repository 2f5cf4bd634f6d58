//! From a file's bytes to a grid of text.

pub(crate) mod arff;
pub(crate) mod cxt;
pub(crate) mod delimited;
pub(crate) mod xlsx;

use std::borrow::Cow;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_8};

use crate::error::quoted;
use crate::grid::line_at;
use crate::{Error, Options};

/// The text and its encoding. Unless one is given, bytes that are not UTF-8 are in that of the earlier
/// table, if there was one.
pub(crate) fn decode(
    bytes: Vec<u8>,
    options: &Options,
) -> Result<(String, &'static Encoding), Error> {
    let named = |name: &String| {
        let unknown = || {
            Error::new(format!(
                "{} is no encoding; name one such as utf-8 or windows-1252",
                quoted(name)
            ))
        };
        Encoding::for_label_no_replacement(name.as_bytes()).ok_or_else(unknown)
    };
    let given = options.encoding.as_ref().map(named).transpose()?;
    // The detector is slow, and learns nothing from ASCII.
    const EVIDENCE: usize = 1 << 16;
    let ascii = Encoding::ascii_valid_up_to(&bytes);
    let evidence = ascii.saturating_sub(EVIDENCE)..bytes.len().min(ascii + EVIDENCE);
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(&bytes[evidence.clone()], evidence.end == bytes.len());
    let guess = detector.guess(None, Utf8Detection::Allow);
    let usual = options.habits.encoding.as_ref().map(named).transpose()?.filter(|_| guess != UTF_8);
    let (text, encoding, malformed) = given.or(usual).unwrap_or(guess).decode(&bytes);
    if let Some(at) = memchr::memchr(0, text.as_bytes()) {
        let problem = "this is not a text file; save it as CSV in UTF-8, or as an xlsx workbook";
        return Err(Error::new(problem).on_line(line_at(&text, at)));
    }
    if malformed && let Some(at) = text.find(char::REPLACEMENT_CHARACTER) {
        let problem =
            format!("this line is not {} like the rest; save the file as UTF-8", encoding.name());
        return Err(Error::new(problem).on_line(line_at(&text, at)));
    }
    // Text that needed no change is not copied.
    if matches!(text, Cow::Borrowed(text) if text.len() == bytes.len()) {
        return Ok((String::from_utf8(bytes).map_err(Error::new)?, encoding));
    }
    Ok((text.into_owned(), encoding))
}
