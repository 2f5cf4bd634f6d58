use std::ops::ControlFlow;

use grey_lattice::{Context, GreyTable, Lattice, MAX_CONCEPTS, Variant};

use super::{Rated, RatingsInput};
use crate::input::find_column;
use crate::listing::FieldKind::{Count, Text};
use crate::listing::{Field, Listing, Sink};
use crate::words::count;
use crate::{Choice, Error, Listener, Named};

/// Concepts are listed in batches of about so many objects, where each concept counts as some more.
const BATCH: usize = 1 << 20;
const OVERHEAD: usize = 16;

/// More concepts make no readable picture, or for Graphviz take it too long.
const MAX_SVG_CONCEPTS: usize = 500;
const MAX_DOT_CONCEPTS: usize = 5000;

/// What [`concepts`] and [`diagram`] take.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct ConceptsRequest {
    /// The objects.
    pub ratings: RatingsInput,
    /// Whether a group is described by the ranges that all its objects share, rather than by those
    /// that cover them.
    pub meet: bool,
    /// Only the concepts with at least so many objects.
    pub min_extent: usize,
    /// Whether to list objects by their names, rather than by their row numbers.
    pub names: bool,
    /// A name for each row, in case no column has them.
    pub row_names: Option<Vec<String>>,
    /// Whether to add each concept's number, and those of the concepts directly below it.
    pub covers: bool,
}

/// The language of a picture.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum DiagramFormat {
    /// A picture that needs nothing else.
    Svg,
    /// For Graphviz.
    Dot,
}

impl Choice for DiagramFormat {
    const WHAT: &'static str = "format";
    const ALL: &'static [Named<Self>] =
        &[Named::bare("svg", Self::Svg), Named::bare("dot", Self::Dot)];
}

/// What a Hasse diagram shows. The crate `trisect-report` draws it.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Diagram {
    /// The concepts and their covers.
    pub lattice: Lattice,
    /// The name of each object.
    pub names: Vec<String>,
    /// The intent of each concept, in words.
    pub intents: Vec<String>,
    /// What it is to be drawn as.
    pub format: DiagramFormat,
}

/// Objects, with the context that gives their concepts.
struct Universe {
    table: GreyTable,
    variant: Variant,
    context: Context,
    /// What each object is called, and what stands between two of those.
    labels: Vec<String>,
    between: &'static str,
}

impl ConceptsRequest {
    /// For all concepts, by row numbers.
    pub fn new(ratings: RatingsInput) -> Self {
        Self { ratings, meet: false, min_extent: 0, names: false, row_names: None, covers: false }
    }

    fn open(self, listener: &dyn Listener) -> Result<Universe, Error> {
        let Rated { known, ratings, .. } = self.ratings.open(listener)?;
        let sheet = known.sheet;
        let variant = match self.meet {
            _ if sheet.is_binary_context() => Variant::Binary,
            true => Variant::Meet,
            false => Variant::Hull,
        };
        let column =
            ratings.identifiers.first().map(|name| find_column(&sheet, name)).transpose()?;
        let label =
            |&row: &usize| match (column, self.row_names.as_ref().and_then(|names| names.get(row)))
            {
                (Some(column), _) if self.names => sheet.cell(row, column).into_owned(),
                (None, Some(name)) if self.names => name.clone(),
                _ => (row + 1).to_string(),
            };
        let table = GreyTable::new(&ratings.table);
        Ok(Universe {
            context: Context::new(&table, variant, self.min_extent)?,
            table,
            variant,
            labels: ratings.origins.iter().map(label).collect(),
            between: if self.names { ", " } else { " " },
        })
    }
}

/// Lists the natural groups: `extent,intent`, and with `covers` also `concept,covers`.
///
/// # Errors
///
/// Those of [`inspect`](crate::jobs::inspect()), and [`Error::Grey`] if there are too many.
pub fn concepts(
    request: ConceptsRequest,
    listener: &dyn Listener,
) -> Result<Listing<'static>, Error> {
    let covers = request.covers;
    let universe = request.open(listener)?;
    if covers {
        let lattice = universe.context.lattice(Lattice::MAX_CONCEPTS, listener)?;
        return Ok(with_covers(universe, lattice));
    }
    // Counting first is quick, and a lattice past the limit then lists nothing.
    listener.inform(count(universe.context.count(MAX_CONCEPTS, listener)?, "concept"));
    Ok(Listing::new([("extent", Text), ("intent", Text)], move |sink| universe.pour(sink)))
}

/// Finds what the Hasse diagram of the concepts shows.
///
/// # Errors
///
/// Those of [`concepts`]. The limit is 500 concepts as SVG, and 5,000 as DOT.
pub fn diagram(
    mut request: ConceptsRequest,
    format: DiagramFormat,
    listener: &dyn Listener,
) -> Result<Diagram, Error> {
    request.names = true;
    let universe = request.open(listener)?;
    let limit = if format == DiagramFormat::Svg { MAX_SVG_CONCEPTS } else { MAX_DOT_CONCEPTS };
    let lattice = universe.context.lattice(limit, listener)?;
    let intents = lattice
        .extents
        .iter()
        .map(|rows| universe.table.intent_text(rows, universe.variant))
        .collect();
    Ok(Diagram { lattice, names: universe.labels, intents, format })
}

impl Universe {
    fn fields(&self, extent: &[usize]) -> [Field<'static>; 2] {
        let objects = Vec::from_iter(extent.iter().map(|&row| self.labels[row].as_str()));
        [objects.join(self.between).into(), self.table.intent_text(extent, self.variant).into()]
    }

    fn pour(&self, sink: &mut dyn Sink) -> Result<(), Error> {
        let mut batch: Vec<Vec<usize>> = Vec::new();
        let mut size = 0;
        let mut flush = |batch: &[Vec<usize>]| {
            sink.lines(batch.len(), &|place, fields| fields.extend(self.fields(&batch[place])))
        };
        let walk = self.context.for_each(|extent| {
            batch.push(extent.to_vec());
            size += extent.len() + OVERHEAD;
            if size < BATCH {
                return ControlFlow::Continue(());
            }
            size = 0;
            flush(&std::mem::take(&mut batch))
                .map_or_else(ControlFlow::Break, ControlFlow::Continue)
        });
        Ok(walk.break_value().map_or_else(|| flush(&batch), Err)?)
    }
}

fn with_covers(universe: Universe, lattice: Lattice) -> Listing<'static> {
    Listing::new(
        [("extent", Text), ("intent", Text), ("concept", Count), ("covers", Text)],
        move |sink| {
            Ok(sink.lines(lattice.extents.len(), &|place, fields| {
                let from =
                    &lattice.covers[lattice.covers.partition_point(|pair| pair[0] < place)..];
                let below = from
                    .iter()
                    .take_while(|pair| pair[0] == place)
                    .map(|pair| (pair[1] + 1).to_string());
                fields.extend(universe.fields(&lattice.extents[place]));
                fields.extend([Field::Count(place + 1), Vec::from_iter(below).join(" ").into()]);
            })?)
        },
    )
}
