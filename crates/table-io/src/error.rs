use std::fmt;

/// Why a file could not be read: where, what is wrong, and what to do about it.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub struct Error {
    /// The file, as it was named.
    pub file: String,
    /// The line, or the row of a worksheet, counted from 1.
    pub line: Option<usize>,
    /// The column's name, or its number where it has no name yet.
    pub column: Option<String>,
    /// What is wrong, and the remedy.
    pub problem: String,
    /// Whether the table has no lines, so that `line` counts its rows.
    pub(crate) counts_rows: bool,
}

impl Error {
    /// An error whose place the callers fill in.
    pub(crate) fn new(problem: impl ToString) -> Self {
        let problem = problem.to_string();
        Self { file: String::new(), line: None, column: None, problem, counts_rows: false }
    }

    pub(crate) fn in_file(self, file: &str) -> Self {
        Self { file: file.to_owned(), ..self }
    }

    pub(crate) fn on_line(self, line: usize) -> Self {
        Self { line: Some(line), ..self }
    }

    pub(crate) fn in_column(self, name: &str) -> Self {
        Self { column: Some(quoted(name)), ..self }
    }

    /// `place` counts from 0.
    pub(crate) fn in_place(self, place: usize) -> Self {
        Self { column: Some((place + 1).to_string()), ..self }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let unit = if self.counts_rows { "row" } else { "line" };
        let mut place = Vec::new();
        place.extend((!self.file.is_empty()).then(|| self.file.clone()));
        place.extend(self.line.map(|line| format!("{unit} {line}")));
        place.extend(self.column.as_ref().map(|column| format!("column {column}")));
        if !place.is_empty() {
            write!(f, "{}: ", place.join(", "))?;
        }
        f.write_str(&self.problem)
    }
}

/// A user's text for a message: quoted, with control characters escaped, and cut if long.
pub(crate) fn quoted(text: &str) -> String {
    match text.char_indices().nth(60) {
        Some((end, _)) => format!("{:?}…", &text[..end]),
        None => format!("{text:?}"),
    }
}
