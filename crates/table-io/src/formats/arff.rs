//! Weka's attribute-relation file format.

use crate::error::quoted;
use crate::grid::{Grid, Span, expect_size, too_wide};
use crate::{Error, limits};

/// The type that a file gives an attribute.
#[derive(Debug, Clone)]
pub(crate) enum Declared {
    Numeric,
    /// With its format for `strptime`, if it has one.
    Date(Option<String>),
    Nominal(Vec<String>),
    Text,
    /// Each cell is a name as it stands, even `NA`.
    Name,
}

pub(crate) struct Arff {
    pub grid: Grid,
    pub names: Vec<String>,
    pub types: Vec<Declared>,
}

pub(crate) fn is_arff(text: &str) -> bool {
    let first = lines(text)
        .map(|(_, line)| line.trim())
        .find(|line| !line.is_empty() && !line.starts_with('%'));
    first.and_then(|line| line.get(..9)).is_some_and(|word| word.eq_ignore_ascii_case("@relation"))
}

fn lines(text: &str) -> impl Iterator<Item = (usize, &str)> + Clone {
    (1..).zip(text.lines().flat_map(|line| line.split('\r')))
}

pub(crate) fn read(text: &str) -> Result<Arff, Error> {
    let mut arff = Arff { grid: Grid::default(), names: Vec::new(), types: Vec::new() };
    let (mut lines, mut tokens) = (lines(text), Vec::new());
    loop {
        let (number, line) = lines
            .next()
            .ok_or_else(|| Error::new("there is no @data line; add it above the rows"))?;
        let done = tokenise(line, &mut tokens).and_then(|()| arff.declare(&tokens));
        if done.map_err(|error| error.on_line(number))? {
            break;
        }
    }
    expect_size(lines.clone().filter(|(_, line)| line.starts_with('{')).count(), arff.names.len())?;
    // A sparse row leaves out zeros, and the first value of a domain stands for zero.
    let zeros = arff.types.iter().map(|declared| match declared {
        Declared::Numeric => arff.grid.store("0"),
        Declared::Nominal(domain) => arff.grid.store(domain.first().map_or("", String::as_str)),
        Declared::Date(_) | Declared::Text | Declared::Name => Ok(Span::default()),
    });
    let zeros: Vec<Span> = zeros.collect::<Result<_, _>>()?;
    for (number, line) in lines {
        let row = tokenise(line, &mut tokens).and_then(|()| arff.add_row(number, &tokens, &zeros));
        row.map_err(|error| error.on_line(number))?;
    }
    Ok(arff)
}

impl Arff {
    /// Takes a line of the header, and says whether it was the last.
    fn declare(&mut self, tokens: &[Token]) -> Result<bool, Error> {
        use Token::{Close, Open};
        let word = |place| tokens.get(place).and_then(Token::text).unwrap_or_default();
        match word(0).to_lowercase().as_str() {
            "" | "@relation" => return Ok(false),
            "@data" => return Ok(true),
            "@attribute" => {}
            _ => {
                return Err(Error::new(format!(
                    "{} is neither @attribute nor @data",
                    quoted(word(0))
                )));
            }
        }
        let declared = match (tokens.get(2..).unwrap_or_default(), word(2).to_lowercase().as_str())
        {
            ([Open, values @ .., Close], _) => Declared::Nominal(
                values.iter().filter_map(Token::text).map(str::to_owned).collect(),
            ),
            (_, "numeric" | "real" | "integer") => Declared::Numeric,
            (_, "string") => Declared::Text,
            (_, "date") => {
                Declared::Date(Some(word(3)).filter(|pattern| !pattern.is_empty()).map(strptime))
            }
            _ => {
                let problem = "the type must be numeric, string, date or a list of values in { }";
                return Err(Error::new(problem).in_column(word(1)));
            }
        };
        if self.names.len() == limits::COLUMNS {
            return Err(too_wide());
        }
        self.names.push(word(1).to_owned());
        self.types.push(declared);
        Ok(false)
    }

    fn add_row(&mut self, line: usize, tokens: &[Token], zeros: &[Span]) -> Result<(), Error> {
        use Token::{Close, Open};
        let tokens = match tokens {
            [] => return Ok(()),
            [values @ .., Open, weight, Close] if !values.is_empty() => {
                if weight.text().and_then(|weight| weight.parse().ok()) != Some(1.0) {
                    return Err(Error::new(
                        "the row has a weight in { }; give weights a column of their own",
                    ));
                }
                values
            }
            values => values,
        };
        let width = zeros.len();
        let mut cells = zeros.to_vec();
        if let [Open, pairs @ .., Close] = tokens {
            for pair in pairs.chunks(2) {
                let place = pair[0].text().and_then(|place| place.parse().ok());
                let (Some(cell), [_, value]) =
                    (place.and_then(|place: usize| cells.get_mut(place)), pair)
                else {
                    return Err(Error::new(format!(
                        "a sparse row needs pairs of an index below {width} and a value"
                    )));
                };
                *cell = self.store(value)?;
            }
        } else if tokens.len() == width {
            for (cell, value) in cells.iter_mut().zip(tokens) {
                *cell = self.store(value)?;
            }
        } else {
            return Err(Error::new(format!(
                "the row has {} values for {width} attributes; write ? for a missing value, and quote one with spaces",
                tokens.len()
            )));
        }
        self.grid.push(line, &cells);
        Ok(())
    }

    fn store(&mut self, value: &Token) -> Result<Span, Error> {
        match value {
            Token::Bare("?") => Ok(Span::default()),
            _ => self.grid.store(
                value.text().ok_or_else(|| Error::new("a brace is out of place; quote it"))?,
            ),
        }
    }
}

enum Token<'a> {
    Bare(&'a str),
    Quoted(String),
    Open,
    Close,
}

impl Token<'_> {
    fn text(&self) -> Option<&str> {
        match self {
            Self::Bare(text) => Some(text),
            Self::Quoted(text) => Some(text),
            Self::Open | Self::Close => None,
        }
    }
}

/// As in Weka, commas and white space both separate, and `%` starts a comment.
fn tokenise<'a>(mut rest: &'a str, tokens: &mut Vec<Token<'a>>) -> Result<(), Error> {
    let separates = |c: char| c == ',' || c.is_whitespace();
    tokens.clear();
    loop {
        rest = rest.trim_start_matches(separates);
        let (token, length) = match rest.chars().next() {
            None | Some('%') => return Ok(()),
            Some('{') => (Token::Open, 1),
            Some('}') => (Token::Close, 1),
            Some(quote @ ('\'' | '"')) => unquote(rest, quote)?,
            Some(_) => {
                let end = rest
                    .find(|c| separates(c) || matches!(c, '{' | '}' | '%'))
                    .unwrap_or(rest.len());
                (Token::Bare(&rest[..end]), end)
            }
        };
        if tokens.len() > 2 * limits::COLUMNS {
            return Err(too_wide());
        }
        tokens.push(token);
        rest = &rest[length..];
    }
}

/// The quoted text that starts `rest`, and its length with the quotes.
fn unquote(rest: &str, quote: char) -> Result<(Token<'_>, usize), Error> {
    let (mut text, mut characters) = (String::new(), rest.char_indices().skip(1));
    while let Some((at, character)) = characters.next() {
        if character == quote {
            return Ok((Token::Quoted(text), at + 1));
        }
        let escaped = if character == '\\' { characters.next() } else { None };
        text.push(match escaped.map(|(_, escaped)| escaped) {
            Some('n') => '\n',
            Some('r') => '\r',
            Some('t') => '\t',
            other => other.unwrap_or(character),
        });
    }
    Err(Error::new(format!("a quote is not closed; add the closing {quote}")))
}

/// Translates a pattern of Java's `SimpleDateFormat`.
fn strptime(pattern: &str) -> String {
    let mut format = String::new();
    for (place, part) in pattern.split('\'').enumerate() {
        let characters: Vec<char> = part.chars().collect();
        for run in characters.chunk_by(char::eq) {
            let field = match (run[0], run.len()) {
                _ if place % 2 == 1 => None,
                ('y', 2) => Some("%y"),
                ('y', _) => Some("%Y"),
                ('M', 1 | 2) => Some("%m"),
                ('M', 3) => Some("%b"),
                ('M', _) => Some("%B"),
                ('d', _) => Some("%d"),
                ('E', ..4) => Some("%a"),
                ('E', _) => Some("%A"),
                ('H', _) => Some("%H"),
                ('h', _) => Some("%I"),
                ('m', _) => Some("%M"),
                ('s', _) => Some("%S"),
                ('S', _) => Some("%f"),
                ('a', _) => Some("%p"),
                ('Z' | 'X' | 'z', _) => Some("%z"),
                _ => None,
            };
            format +=
                &field.map_or_else(|| String::from_iter(run).replace('%', "%%"), str::to_owned);
        }
    }
    format
}
