use std::collections::BTreeMap;

use axum::Json;
use axum::extract::State;
use bus::{Group, Topic};
use runtime::Problem;
use serde::Serialize;
use shared_model::Time;
use utoipa::ToSchema;

use crate::App;
use crate::params::Params;

#[derive(Serialize, ToSchema)]
pub struct Status {
    /// For each consumer group, the records that it has yet to finish.
    lag: BTreeMap<&'static str, u64>,
    dead_letters: u64,
    /// When a tweet was last written to the index. Null if none has been, or if the index is down.
    last_stored_at: Option<Time>,
    index_is_up: bool,
}

/// How the pipeline is doing
#[utoipa::path(
    get, path = "/api/v1/status", tag = "status",
    responses((status = 200, description = "The state now", body = Status), (status = "default", response = Problem)),
)]
pub async fn status(State(app): State<App>, params: Params) -> Result<Json<Status>, Problem> {
    params.none()?;
    let bus = app.bus.clone();
    let status = app.read(move |store| {
        let mut lag = BTreeMap::new();
        for group in Group::ALL {
            lag.extend(bus::lag(bus.as_ref(), group)?.map(|records| (group.name(), records)));
        }
        // The lag matters most when the index is down.
        let last_stored = store.last_stored();
        Ok(Status {
            lag,
            dead_letters: bus.size(Topic::DeadLetter)?,
            index_is_up: last_stored.is_ok(),
            last_stored_at: last_stored.unwrap_or(None),
        })
    });
    Ok(Json(status.await?))
}
