//! Columns of numbers, intervals and dates, and the stray words in them.

use irv_table::{Interval, Unit, Values};

use super::dictionary::{Dictionary, Entry};
use super::{MOST_FAULTS, Typed, Typist, date, number};
use crate::error::quoted;
use crate::habits::ColumnHabits;
use crate::{DateOrder, Error, Mark, Separator};

/// What an entry is under one reading of its column.
#[derive(Clone, Copy, PartialEq)]
enum Parsed {
    Missing,
    Word,
    /// The two ends, which are equal for a single value.
    Value(f64, f64),
}

/// Each entry's [`Parsed`].
type Attempt = Vec<Parsed>;

/// The best reading of a column.
struct Outcome {
    attempt: Attempt,
    /// The error to give if it is only a guess.
    doubt: Option<Error>,
    /// What had to be worked out for it.
    habits: ColumnHabits,
    note: Option<String>,
}

fn is_digits(cell: &str) -> bool {
    cell.bytes().all(|byte| byte.is_ascii_digit())
}

fn words(attempt: &Attempt) -> usize {
    attempt.iter().filter(|&&parsed| parsed == Parsed::Word).count()
}

impl Typist<'_> {
    /// The type that the cells suggest.
    pub(super) fn infer(&self, dictionary: &Dictionary) -> Result<Typed, Error> {
        let known =
            || dictionary.entries.iter().filter(|entry| !self.missing.among_labels(&entry.text));
        if let Some(code) = known()
            .take_while(|entry| is_digits(&entry.text))
            .find(|entry| number::is_code(&entry.text))
            && known().all(|entry| is_digits(&entry.text))
        {
            let mut typed = self.labels(dictionary, &[]);
            typed.notes.push(format!(
                "read as codes because of {}; --numeric overrides",
                quoted(&code.text)
            ));
            return Ok(typed);
        }
        // Most nominal columns show it at once, however many labels they have.
        let head = &dictionary.entries[..dictionary.entries.len().min(100)];
        // A few numbers with a word, such as 36 months and 60 months, do as well as labels.
        let word = shared_word(dictionary).filter(|_| head.len() > 12);
        let is_quantity = |entry: &&Entry| super::is_quantity(without(word, &entry.text));
        let hopeless = 10 * head.iter().filter(is_quantity).count() < head.len();
        // Where most rows differ, the labels are names, and merging their spellings gains nothing.
        if hopeless && dictionary.entries.len() > 1000.max(dictionary.codes.len() / 2) {
            return Ok(self.verbatim(dictionary));
        }
        if hopeless || dictionary.entries.iter().any(|entry| super::labels::is_set(&entry.text)) {
            return Ok(self.labels(dictionary, &[]));
        }
        let numbers = self.as_numbers(dictionary);
        let (outcome, unit) = match (words(&numbers.attempt) > 0)
            .then(|| self.as_dates(dictionary, None))
        {
            Some(dates) if words(&dates.attempt) < words(&numbers.attempt) => (dates, Unit::Days),
            _ => (numbers, Unit::Plain),
        };
        let attempt = &outcome.attempt;
        let among = |wanted: fn(&Parsed) -> bool| {
            let entries =
                dictionary.entries.iter().zip(attempt).filter(|(_, parsed)| wanted(parsed));
            entries
                .fold((0, 0), |(distinct, cells), (entry, _)| (distinct + 1, cells + entry.count))
        };
        let (words, word_cells) = among(|parsed| *parsed == Parsed::Word);
        let (values, value_cells) = among(|parsed| matches!(parsed, Parsed::Value(..)));
        // Words are strays if they are rare among many values, or few among very many.
        // Otherwise the column is a list of labels, like 1, 2, 3+.
        let rare =
            word_cells <= 2.max(value_cells / 50) && values >= (value_cells / 2).clamp(3, 12);
        if words == 0 || (values > words && (rare || (words <= 3 && values > 30))) {
            return self.finish(dictionary, outcome, unit);
        }
        let mut typed = self.labels(dictionary, &[]);
        if value_cells > word_cells
            && let Some(entry) = first_word(dictionary, attempt)
        {
            let (word, line) = (quoted(&entry.text), self.sheet.line(entry.first_row));
            typed.notes.push(format!("read as nominal because of {word} on line {line}"));
        }
        Ok(typed)
    }

    pub(super) fn numbers(&self, dictionary: &Dictionary) -> Result<Typed, Error> {
        self.finish(dictionary, self.as_numbers(dictionary), Unit::Plain)
    }

    pub(super) fn dates(
        &self,
        dictionary: &Dictionary,
        format: Option<&str>,
    ) -> Result<Typed, Error> {
        self.finish(dictionary, self.as_dates(dictionary, format), Unit::Days)
    }

    fn attempt(
        &self,
        dictionary: &Dictionary,
        mark: Mark,
        ends: impl Fn(&str) -> Option<(f64, f64)>,
    ) -> Attempt {
        let parse = |entry: &Entry| match &*entry.text {
            text if self.missing.among_numbers(text, mark) => Parsed::Missing,
            text => ends(text).map_or(Parsed::Word, |(low, high)| Parsed::Value(low, high)),
        };
        dictionary.entries.iter().map(parse).collect()
    }

    /// The better of two readings, with its place unless they agree. If both are as good and they
    /// differ, so that the first is only a guess, it has the error for that.
    fn choose(
        &self,
        dictionary: &Dictionary,
        [first, second]: [Attempt; 2],
        doubt: &str,
    ) -> (Outcome, Option<usize>) {
        let differs = first.iter().zip(&second).position(|(a, b)| a != b);
        let is_tie = words(&first) == words(&second);
        let doubt =
            differs.filter(|_| is_tie).map(|place| self.fault(&dictionary.entries[place], doubt));
        let place = usize::from(words(&second) < words(&first));
        let attempt = if place == 0 { first } else { second };
        (
            Outcome { attempt, doubt, habits: ColumnHabits::default(), note: None },
            differs.map(|_| place),
        )
    }

    fn as_numbers(&self, dictionary: &Dictionary) -> Outcome {
        let word = shared_word(dictionary);
        // Without any number outside them, brackets are just part of a label.
        let has_plain = dictionary.entries.iter().any(|entry| number::is_number(&entry.text));
        let under = |mark| {
            self.attempt(dictionary, mark, |text| {
                let text = without(word, text);
                let negative = || number::bracketed(text, mark).filter(|_| has_plain);
                // A cell that came as a number has a point, whatever the texts beside it have.
                let typed =
                    || number::plain(text, Mark::Point).filter(|_| self.sheet.separator.is_none());
                number::ends(text, mark).or_else(|| negative().or_else(typed).map(|x| (x, x)))
            })
        };
        let own = self.habits.decimal.filter(|_| self.sheet.separator.is_some());
        let usual = self.sheet.options.decimal.or(own).or(self.mark);
        let likely = usual.unwrap_or(Mark::Point);
        let attempt = under(likely);
        if self.sheet.options.decimal.is_some() || (usual.is_some() && words(&attempt) == 0) {
            return Outcome { attempt, doubt: None, habits: ColumnHabits::default(), note: None };
        }
        let marks = [likely, if likely == Mark::Point { Mark::Comma } else { Mark::Point }];
        let doubt = super::WHICH_MARK;
        let (mut outcome, chosen) = self.choose(dictionary, [attempt, under(marks[1])], doubt);
        outcome.habits.decimal =
            chosen.map(|place| marks[place]).filter(|&mark| Some(mark) != self.mark);
        // Only where decimal commas are at home can 1.234 be a thousand.
        let has_comma = dictionary.entries.iter().any(|entry| entry.text.contains(','));
        outcome.doubt.take_if(|_| !has_comma && self.sheet.separator != Some(Separator::Semicolon));
        outcome
    }

    fn as_dates(&self, dictionary: &Dictionary, format: Option<&str>) -> Outcome {
        let texts = dictionary.entries.iter().map(|entry| &*entry.text);
        let years = format.is_none().then(|| date::years(texts, self.habits.first_year)).flatten();
        let first_year = years.map_or(date::FIRST_YEAR, |years| years.first);
        let note = years.map(|date::Years { span: [from, to], .. }| {
            format!("read years of two digits as {from} to {to}")
        });
        let under = |order| {
            let days = |text: &str| match format {
                Some(format) => date::parse_as(text, format),
                None => date::parse_from(text, order, first_year),
            };
            self.attempt(dictionary, Mark::Point, |text| days(text).map(|days| (days, days)))
        };
        if let Some(order) = self.sheet.options.dates {
            let habits = ColumnHabits { dates: Some(order), ..ColumnHabits::default() };
            return Outcome { attempt: under(order), doubt: None, habits, note };
        }
        let mut orders = [DateOrder::DayFirst, DateOrder::MonthFirst];
        orders.sort_by_key(|&order| Some(order) != self.habits.dates);
        let doubt =
            "may have the day or the month first; say which with --dates dmy or --dates mdy";
        let (mut outcome, chosen) = self.choose(dictionary, orders.map(under), doubt);
        outcome.note = note;
        outcome.habits.dates = chosen.map(|place| orders[place]);
        outcome.doubt.take_if(|_| self.habits.dates.is_some());
        outcome
    }

    fn finish(
        &self,
        dictionary: &Dictionary,
        outcome: Outcome,
        unit: Unit,
    ) -> Result<Typed, Error> {
        let Outcome { attempt, doubt, mut habits, note } = outcome;
        let attempt = &attempt;
        if let Some(entry) = first_word(dictionary, attempt) {
            let kind = if unit == Unit::Days { "date" } else { "number" };
            let remedy = "correct it, list it in --missing, or read the column with --nominal";
            let words =
                dictionary.entries.iter().zip(attempt).filter(|(_, own)| **own == Parsed::Word);
            let place = |(entry, _): (&Entry, _)| {
                format!("{} on line {}", quoted(&entry.text), self.sheet.line(entry.first_row))
            };
            let mut others = Vec::from_iter(words.clone().skip(1).take(MOST_FAULTS).map(place));
            others.extend(
                words
                    .count()
                    .checked_sub(MOST_FAULTS + 2)
                    .map(|more| format!("and {} more", more + 1)),
            );
            let others = if others.is_empty() {
                String::new()
            } else {
                format!(" (nor {})", others.join(", "))
            };
            return Err(self.fault(entry, &format!("is not a {kind}{others}; {remedy}")));
        }
        if let Some(doubt) = doubt {
            return Err(doubt);
        }
        let mut sign = None;
        let cell = |(entry, parsed): (&Entry, &Parsed)| {
            let &Parsed::Value(low, high) = parsed else { return Ok(None) };
            if let Some(found) = number::unit(&entry.text)
                && *sign.get_or_insert(found) != found
            {
                return Err(
                    self.fault(entry, "is in another unit than the cells above it; use one unit")
                );
            }
            if !(low.is_finite() && high.is_finite()) {
                return Err(
                    self.fault(entry, "is infinite; give a finite number, or list it in --missing")
                );
            }
            let reversed =
                |_| self.fault(entry, "is a reversed interval; put the smaller end first");
            Interval::new(low, high).map(Some).map_err(reversed)
        };
        let mut cells: Vec<Option<Interval>> =
            dictionary.entries.iter().zip(attempt).map(cell).collect::<Result<_, _>>()?;
        let word = shared_word(dictionary).filter(|_| unit == Unit::Plain);
        habits.unit = word.map(str::to_owned).or(sign.map(String::from));
        if let Some(own) = &habits.unit
            && let Some(known) = self.habits.other_unit(own)
        {
            let has_unit = |entry: &&Entry| entry.text.contains(own.as_str());
            let entry = dictionary.entries.iter().find(has_unit).unwrap_or(&dictionary.entries[0]);
            let [own, known] = [own, known].map(quoted);
            return Err(self.fault(
                entry,
                &format!("is in {own}, but the known cases are in {known}; convert the column"),
            ));
        }
        let largest = cells.iter().flatten().map(|cell| cell.high().abs()).fold(0.0, f64::max);
        let shift = self.habits.percent_shift(sign == Some('%'), largest);
        if shift != 0 {
            cells.iter_mut().flatten().for_each(|cell| *cell = shifted(*cell, shift));
        }
        let values = if cells.iter().flatten().any(|cell| cell.low() < cell.high()) {
            Values::Interval(dictionary.expand(&cells))
        } else {
            let numbers: Vec<f64> =
                cells.iter().map(|cell| cell.map_or(f64::NAN, Interval::low)).collect();
            Values::Numeric { numbers: dictionary.expand(&numbers), unit }
        };
        let mut typed = Typed::new(values, dictionary, cells.iter().map(Option::is_none));
        typed.habits = habits;
        typed.notes.extend(note);
        typed.notes.extend(match shift {
            0 => (sign == Some('%')).then(|| "read 1% as 0.01".to_owned()),
            1.. => Some("read 1% as 1, like the known cases".to_owned()),
            _ => Some("read 1 as 1%, like the known cases".to_owned()),
        });
        typed
            .notes
            .extend(word.map(|word| format!("read as numbers in the unit {}", quoted(word))));
        Ok(typed)
    }
}

/// Times a power of ten, by way of the digits, so that 7% gives exactly 7.
fn shifted(cell: Interval, power: i32) -> Interval {
    let [low, high] =
        [cell.low(), cell.high()].map(|end| format!("{end}e{power}").parse().unwrap_or(end));
    Interval::new(low, high).unwrap_or(cell)
}

/// The word that stands beside most of the first entries' numbers.
fn shared_word<'a>(dictionary: &'a Dictionary) -> Option<&'a str> {
    let head = dictionary.entries.iter().filter(|entry| !super::is_usually_missing(&entry.text));
    let head = Vec::from_iter(head.take(20).map(|entry| {
        number::split_word(&entry.text)
            .filter(|(number, _)| number::is_number(number))
            .map(|(_, word)| word)
    }));
    let is_shared =
        |word: &&str| 2 * head.iter().filter(|&&other| other == Some(word)).count() > head.len();
    head.iter().flatten().copied().find(is_shared)
}

fn without<'a>(word: Option<&str>, cell: &'a str) -> &'a str {
    let parts = word.and_then(|word| number::split_word(cell).filter(|parts| parts.1 == word));
    parts.map_or(cell, |(number, _)| number)
}

fn first_word<'a>(dictionary: &'a Dictionary, attempt: &Attempt) -> Option<&'a Entry<'a>> {
    attempt
        .iter()
        .position(|&parsed| parsed == Parsed::Word)
        .map(|place| &dictionary.entries[place])
}
