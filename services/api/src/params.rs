//! A request's parameters. A handler takes its own, and what is left must be filters.

use std::convert::Infallible;
use std::fmt::Display;

use axum::extract::FromRequestParts;
use axum::http::request::Parts;
use clap::ValueEnum;
use query::Filters;
use runtime::Problem;
use utoipa::IntoParams;
use utoipa::openapi::path::{Parameter, ParameterBuilder, ParameterIn};
use utoipa::openapi::{ObjectBuilder, Required, Type};

pub const MAX_SIZE: usize = 1000;

pub struct Params(Vec<(String, String)>);

impl<S: Sync> FromRequestParts<S> for Params {
    type Rejection = Infallible;

    async fn from_request_parts(request: &mut Parts, _: &S) -> Result<Self, Infallible> {
        Ok(Self(url::form_urlencoded::parse(request.uri.query().unwrap_or_default().as_bytes()).into_owned().collect()))
    }
}

impl Params {
    pub fn take<T, E: Display>(
        &mut self,
        name: &str,
        parse: impl FnOnce(&str) -> Result<T, E>,
    ) -> Result<Option<T>, Problem> {
        let given: Vec<_> = self.0.extract_if(.., |(other, _)| other == name).collect();
        match &given[..] {
            [] => Ok(None),
            [(_, value)] => parse(value).map(Some).map_err(|reason| Problem::bad_request(format!("{name}: {reason}"))),
            _ => Err(Problem::bad_request(format!("{name}: it is given more than once"))),
        }
    }

    pub fn size(&mut self, default: usize) -> Result<usize, Problem> {
        let parse = |text: &str| {
            text.parse()
                .ok()
                .filter(|size| (1..=MAX_SIZE).contains(size))
                .ok_or(format!("give a number from 1 to {MAX_SIZE}"))
        };
        Ok(self.take("size", parse)?.unwrap_or(default))
    }

    pub fn filters(self) -> Result<Filters, Problem> {
        Filters::parse(&self.0).map_err(Problem::bad_request)
    }

    /// For a path that takes no filters.
    pub fn none(self) -> Result<(), Problem> {
        self.0.first().map_or(Ok(()), |(name, _)| Err(Problem::bad_request(format!("{name}: unknown parameter"))))
    }
}

pub fn choice<T: ValueEnum>(text: &str) -> Result<T, String> {
    let names = || {
        T::value_variants()
            .iter()
            .filter_map(|value| Some(value.to_possible_value()?.get_name().to_owned()))
            .collect::<Vec<_>>()
    };
    T::from_str(text, false).map_err(|_| format!("{text:?} is not one of {}", names().join(", ")))
}

/// The filters, for the API's description.
impl IntoParams for Params {
    fn into_params(_: impl Fn() -> Option<ParameterIn>) -> Vec<Parameter> {
        let describe = |(name, meaning): (&str, &str)| {
            let schema = match name.starts_with("min_") {
                true => ObjectBuilder::new().schema_type(Type::Integer).minimum(Some(0)),
                false => ObjectBuilder::new().schema_type(Type::String),
            };
            let parameter =
                ParameterBuilder::new().name(name).parameter_in(ParameterIn::Query).required(Required::False);
            parameter.description(Some(meaning)).schema(Some(schema)).build()
        };
        query::FILTERS.map(describe).into()
    }
}
