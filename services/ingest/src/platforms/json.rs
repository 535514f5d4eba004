//! Lenient reading of other people's JSON: a field of the wrong type counts as absent.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde_json_borrow::Value;
use shared_model::Time;

const MAX_VALUES: usize = 2_000_000;
const MAX_EXACT_FLOAT: f64 = (1_u64 << f64::MANTISSA_DIGITS) as f64;
/// The limit is the parser's own.
const TOO_DEEP: &str = "the record nests deeper than the limit of 128 levels";

#[derive(Clone, Copy, Debug)]
pub struct Json<'a>(pub &'a Value<'a>);

impl<'a> Json<'a> {
    pub const NULL: Json<'static> = Json(&Value::Null);

    /// Follows a dotted path of keys.
    pub fn at(self, path: &str) -> Self {
        path.split('.').try_fold(self.0, |value, key| value.as_object()?.get(key)).map_or(Json::NULL, Json)
    }

    /// The first of these paths that has a value.
    pub fn first(self, paths: &[&str]) -> Self {
        paths.iter().map(|path| self.at(path)).find(|found| found.exists()).unwrap_or(Json::NULL)
    }

    pub fn or(self, other: Self) -> Self {
        if self.exists() { self } else { other }
    }

    pub fn exists(self) -> bool {
        !self.0.is_null()
    }

    pub fn has(self, path: &str) -> bool {
        self.at(path).exists()
    }

    pub fn str(self) -> Option<&'a str> {
        self.0.as_str()
    }

    pub fn is(self, text: &str) -> bool {
        self.str() == Some(text)
    }

    /// A string that is not empty.
    pub fn string(self) -> Option<String> {
        self.str().filter(|text| !text.is_empty()).map(String::from)
    }

    pub fn flag(self) -> Option<bool> {
        self.0.as_bool()
    }

    /// Archives write numbers as strings, MongoDB wraps them, and pandas gives them a point.
    pub fn count(self) -> Option<u64> {
        let is_exact = |number: &f64| number.fract() == 0.0 && (0.0..MAX_EXACT_FLOAT).contains(number);
        (self.0.as_u64().or_else(|| Some(self.0.as_f64().filter(is_exact)? as u64)))
            .or_else(|| self.str().or(self.first(&["$numberLong", "$numberInt"]).str())?.parse().ok())
    }

    pub fn decimal(self) -> Option<f64> {
        self.0.as_f64().or_else(|| self.str()?.parse().ok()).filter(|number: &f64| number.is_finite())
    }

    /// A numeric id, written as a string or as a whole number.
    pub fn digits(self) -> Option<String> {
        self.count().map(|id| id.to_string())
    }

    pub fn time(self) -> Option<Time> {
        crate::table::dates::exact(self.str()?)
    }

    pub fn millis(self) -> Option<Time> {
        Time::from_millis(self.count()?.try_into().ok()?)
    }

    pub fn items(self) -> impl Iterator<Item = Json<'a>> {
        self.0.as_array().unwrap_or_default().iter().map(Json)
    }

    /// The string that each item of a list has at the first of these paths, or is itself.
    pub fn strings(self, paths: &[&str]) -> Vec<String> {
        self.items().filter_map(|item| item.first(paths).or(item).string()).collect()
    }
}

/// Gives `read` each value in the text, which is usually one.
pub fn parse(text: &str, mut read: impl FnMut(Json)) -> Result<(), String> {
    // Parsed, a value takes sixteen times the two bytes that it can be written in.
    if text.len() > MAX_VALUES && memchr::memchr_iter(b',', text.as_bytes()).count() > MAX_VALUES {
        return Err(format!("the record is over the limit of {MAX_VALUES} values"));
    }
    let values = |text| serde_json::Deserializer::from_str(text).into_iter().collect::<Result<Vec<Value>, _>>();
    let mended;
    let values = match values(text) {
        Ok(values) => values,
        Err(_) => {
            mended = without_lone_surrogates(text);
            values(&mended).map_err(|error| match error.to_string() {
                reason if reason.starts_with("recursion limit") => TOO_DEEP.into(),
                reason => format!("not valid JSON: {}", reason.replace(" line 1 column", " column")),
            })?
        }
    };
    values.iter().for_each(|value| read(Json(value)));
    Ok(())
}

/// Text that was cut inside an emoji keeps half of its escape.
fn without_lone_surrogates(text: &str) -> Cow<'_, str> {
    static ESCAPES: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?i-u)\\\\|\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}|(\\ud[89a-f][0-9a-f]{2})")
            .expect("the pattern is valid")
    });
    ESCAPES.replace_all(
        text,
        |found: &Captures| if found.get(1).is_some() { "\u{fffd}".into() } else { found[0].to_owned() },
    )
}
