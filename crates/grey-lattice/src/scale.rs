use irv_table::{Cell, Column, Interval};

use crate::Error;

/// Words for ranges of numbers. Letter case and the marks between words do not matter.
#[derive(Debug, Clone)]
pub struct Scale {
    grades: Vec<(String, Interval)>,
    /// The words that have other common meanings.
    ambiguous: &'static [&'static str],
}

fn key(word: &str) -> String {
    word.chars()
        .filter(|c| !matches!(c, ' ' | '-' | '_'))
        .chain(word.ends_with('-').then_some('-'))
        .flat_map(char::to_lowercase)
        .collect()
}

/// Seven grades from very poor, 0..1, to very good, 9..10, in full or by their initials.
impl Default for Scale {
    fn default() -> Self {
        let words =
            ["very poor", "poor", "medium poor", "fair", "medium good", "good", "very good"];
        let ranges = [0.0, 1.0, 3.0, 4.0, 5.0, 6.0, 9.0, 10.0]
            .windows(2)
            .filter_map(|ends| Interval::new(ends[0], ends[1]).ok())
            .collect::<Vec<_>>();
        let spellings = |word: &str| [key(word), word.split(' ').map(|part| &part[..1]).collect()];
        let grades = words.into_iter().zip(ranges);
        let grades =
            grades.flat_map(|(word, range)| spellings(word).map(|spelling| (spelling, range)));
        Self { grades: grades.collect(), ambiguous: &["p", "f"] }
    }
}

impl Scale {
    /// From each grade's word and range.
    ///
    /// # Errors
    ///
    /// [`Error::Scale`] for a grade that is given twice.
    pub fn new<'a>(grades: impl IntoIterator<Item = (&'a str, Interval)>) -> Result<Self, Error> {
        let mut scale = Self { grades: Vec::new(), ambiguous: &[] };
        for (word, range) in grades {
            if scale.grade(word).is_some() {
                return Err(Error::Scale(word.to_owned()));
            }
            scale.grades.push((key(word), range));
        }
        Ok(scale)
    }

    /// Whether a word is a grade that often means something else, as P and F mean pass and fail.
    pub fn is_ambiguous(&self, word: &str) -> bool {
        self.ambiguous.contains(&&*key(word))
    }

    /// The range of one word.
    pub fn grade(&self, word: &str) -> Option<Interval> {
        let key = key(word.trim());
        self.grades.iter().find(|(known, _)| *known == key).map(|&(_, range)| range)
    }

    /// The range of a word, or of several raters' words such as `good/fair`, averaged end by end.
    pub fn rating(&self, text: &str) -> Option<Interval> {
        self.grade(text).or_else(|| {
            Self::average(text.split('/').map(|word| self.grade(word)).collect::<Option<Vec<_>>>()?)
        })
    }

    /// The mean of the lower ends and that of the upper ends, unless there are no ranges.
    pub fn average(ranges: Vec<Interval>) -> Option<Interval> {
        let mean = |end: fn(Interval) -> f64| {
            ranges.iter().copied().map(end).sum::<f64>() / ranges.len() as f64
        };
        Interval::new(mean(Interval::low), mean(Interval::high)).ok()
    }

    /// A column of ratings as intervals. A set of ratings is their hull. The error is the first
    /// row that holds no rating.
    ///
    /// # Errors
    ///
    /// The first row whose cell is not on the scale.
    pub fn read(&self, column: &Column) -> Result<Column, usize> {
        let hull = |words: Vec<&str>| {
            let ranges: Vec<Interval> =
                words.into_iter().map(|word| self.rating(word)).collect::<Option<_>>()?;
            let (lows, highs) =
                (ranges.iter().map(|range| range.low()), ranges.iter().map(|range| range.high()));
            Interval::new(lows.reduce(f64::min)?, highs.reduce(f64::max)?).ok()
        };
        let cell = |row| match column.cell(row) {
            Some(Cell::Category(word)) => self.rating(word).map(Some).ok_or(row),
            Some(Cell::Set(words)) => hull(words).map(Some).ok_or(row),
            other => Ok(other.and_then(|cell| cell.range())),
        };
        Ok(Column::interval(
            column.name(),
            (0..column.rows()).map(cell).collect::<Result<Vec<_>, _>>()?,
        ))
    }
}
