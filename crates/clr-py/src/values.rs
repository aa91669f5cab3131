//! Python's objects as the values that the problems schema reads.

use pyo3::{
    prelude::*,
    types::{PyBool, PyFloat, PyInt, PyList, PyMapping, PyString, PyTuple},
};
use serde_json::{Map, Number, Value};

use crate::errors::{from_vote, invalid};

/// As for JSON in files. It also ends an object that holds itself.
const MOST_DEPTH: usize = 128;

pub(crate) fn choices(named: &[String]) -> PyResult<Vec<clr_decide::SignalChoice>> {
    named
        .iter()
        .map(|choice| choice.parse().map_err(from_vote))
        .collect()
}

/// `None` is "not measured".
pub(crate) fn signal(
    name: &str,
    object: &Bound<'_, PyAny>,
) -> PyResult<Option<clr_record::Signal>> {
    let read = clr_record::Signal::read(&of(object)?);
    read.map_err(|_| {
        invalid(format_args!(
            "the signal `{name}` must be a number, a truth value, a list of numbers or None"
        ))
    })
}

pub(crate) fn score(name: &str, object: &Bound<'_, PyAny>) -> PyResult<clr_record::Score> {
    clr_record::Score::read(&of(object)?).map_err(|_| {
        invalid(format_args!(
            "the signal `{name}` must be a number, a truth value, a list of numbers, None, or a dict with `score` or `outputs`"
        ))
    })
}

pub(crate) fn of(object: &Bound<'_, PyAny>) -> PyResult<Value> {
    value(object, MOST_DEPTH)
}

/// The public fields of a client's object, a dataclass or a named tuple. Any other object has none.
fn attributes(object: &Bound<'_, PyAny>, depth: usize) -> PyResult<Map<String, Value>> {
    let holders = [
        "__dataclass_fields__",
        "_fields",
        "__dict__",
        "__pydantic_extra__",
    ];
    let names = holders.iter().filter_map(|name| object.getattr(name).ok());
    let mut fields = Map::new();
    for name in names.filter_map(|names| names.try_iter().ok()).flatten() {
        let name = name?.str()?.to_string();
        if !name.starts_with('_') && !fields.contains_key(&name) {
            let field = value(&object.getattr(&name)?, depth)?;
            fields.insert(name, field);
        }
    }
    Ok(fields)
}

pub(crate) fn fields(mapping: &Bound<'_, PyMapping>) -> PyResult<Map<String, Value>> {
    fields_within(mapping, MOST_DEPTH)
}

fn fields_within(mapping: &Bound<'_, PyMapping>, depth: usize) -> PyResult<Map<String, Value>> {
    let field = |item: Bound<'_, PyAny>| {
        let (name, object): (Bound<'_, PyAny>, Bound<'_, PyAny>) = item.extract()?;
        Ok((name.str()?.to_string(), value(&object, depth)?))
    };
    mapping.items()?.iter().map(field).collect()
}

/// A number that a [`Value`] cannot hold becomes its text, which the schema reads as well.
fn value(object: &Bound<'_, PyAny>, depth: usize) -> PyResult<Value> {
    let Some(depth) = depth.checked_sub(1) else {
        return Err(invalid(format_args!(
            "a problem is nested more than {MOST_DEPTH} levels deep"
        )));
    };
    let as_text = || PyResult::Ok(Value::from(object.str()?.to_string_lossy()));
    if object.is_none() {
        Ok(Value::Null)
    } else if object.is_instance_of::<PyBool>() {
        Ok(object.is_truthy()?.into())
    } else if let Ok(text) = object.cast::<PyString>() {
        Ok(text.to_string_lossy().into())
    } else if object.is_instance_of::<PyInt>() {
        object
            .extract::<i64>()
            .map(Value::from)
            .or_else(|_| as_text())
    } else if object.is_instance_of::<PyFloat>() {
        let number: f64 = object.extract()?;
        Ok(Number::from_f64(number).map_or_else(|| number.to_string().into(), Value::from))
    } else if object.is_instance_of::<PyList>()
        || object.is_instance_of::<PyTuple>() && !object.hasattr("_fields")?
    {
        object
            .try_iter()?
            .map(|item| value(&item?, depth))
            .collect()
    } else if let Ok(mapping) = object.cast::<PyMapping>() {
        fields_within(mapping, depth).map(Value::from)
    } else if object.hasattr("tolist")? {
        // NumPy's arrays and numbers.
        value(&object.call_method0("tolist")?, depth)
    } else {
        match attributes(object, depth)? {
            none if none.is_empty() => as_text(),
            fields => Ok(fields.into()),
        }
    }
}
