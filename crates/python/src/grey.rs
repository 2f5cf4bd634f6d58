//! The jobs on ratings.

use pyo3::prelude::*;
use pyo3::types::PyDict;
use trisect::Scale;
use trisect::jobs::{
    self, ConceptsRequest, DiagramFormat, RankRequest, RatingsInput, ReduceRequest, ScreenRequest,
};

use crate::TrisectError;
use crate::keywords::Keywords;
use crate::results::Frame;
use crate::work::{refuse, run};

fn ratings(keywords: &Keywords) -> PyResult<RatingsInput> {
    let mut ratings = RatingsInput::new(keywords.input()?);
    ratings.rater = keywords.take("rater")?;
    if let Some(grades) = keywords.ranges("scale")? {
        ratings.scale = Scale::new(grades.iter().map(|(word, range)| (word.as_str(), *range)))
            .map_err(refuse)?;
    }
    Ok(ratings)
}

fn concepts_request(keywords: &Keywords) -> PyResult<ConceptsRequest> {
    let mut request = ConceptsRequest::new(ratings(keywords)?);
    keywords.set("meet", &mut request.meet)?;
    keywords.set("min_extent", &mut request.min_extent)?;
    keywords.set("names", &mut request.names)?;
    keywords.set("covers", &mut request.covers)?;
    request.row_names = keywords.take("row_names")?;
    Ok(request)
}

#[pyfunction]
pub fn screen(py: Python, keywords: Bound<PyDict>) -> PyResult<Frame> {
    let request = Keywords::read(keywords, |keywords| {
        let target = Keywords::need("target", keywords.take("target")?)?;
        let mut request = ScreenRequest::new(ratings(keywords)?, target);
        keywords.set("keep", &mut request.keep)?;
        Ok(request)
    })?;
    run(py, |listener| Frame::new(jobs::screen(request, listener)?))
}

#[pyfunction]
pub fn concepts(py: Python, keywords: Bound<PyDict>) -> PyResult<Frame> {
    let request = Keywords::read(keywords, concepts_request)?;
    run(py, |listener| Frame::new(jobs::concepts(request, listener)?))
}

#[pyfunction]
pub fn diagram(py: Python, dot: bool, keywords: Bound<PyDict>) -> PyResult<String> {
    let request = Keywords::read(keywords, concepts_request)?;
    let format = if dot { DiagramFormat::Dot } else { DiagramFormat::Svg };
    let diagram = run(py, |listener| jobs::diagram(request, format, listener))?;
    trisect_report::hasse(&diagram).map_err(|error| TrisectError::new_err(error.to_string()))
}

#[pyfunction]
pub fn reduce(py: Python, keywords: Bound<PyDict>) -> PyResult<Frame> {
    let request = Keywords::read(keywords, |keywords| {
        let mut request = ReduceRequest::new(ratings(keywords)?);
        keywords.set("all", &mut request.all)?;
        keywords.set("matrix", &mut request.matrix)?;
        Ok(request)
    })?;
    run(py, |listener| Frame::new(jobs::reduce(request, listener)?))
}

#[pyfunction]
pub fn rank(py: Python, keywords: Bound<PyDict>) -> PyResult<Frame> {
    let request = Keywords::read(keywords, |keywords| {
        let mut request = RankRequest::new(ratings(keywords)?);
        request.weights = keywords.ranges("weights")?.unwrap_or_default();
        keywords.set("cost", &mut request.cost)?;
        keywords.set("possibility", &mut request.possibility)?;
        keywords.set("keep", &mut request.keep)?;
        Ok(request)
    })?;
    run(py, |listener| Frame::new(jobs::rank(request, listener)?))
}
