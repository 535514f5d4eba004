//! `run` and `demo`.

use anyhow::Result;
use nlp::ModelOptions;
use runtime::Stop;
use runtime::server::Server;
use tweets_collector::lake::LakeOptions;
use tweets_ingest::live::{self, Sources};
use tweets_ingest::push::{self, PushApi};
use tweets_ingest::{FileOptions, Filter, FilterOptions, Outlet};
use utoipa::OpenApi;

use crate::cli::{RunOptions, ServeOptions, StorageOptions};
use crate::folder::Folder;
use crate::pipeline::Pipeline;

pub fn run(options: &RunOptions, storage: &StorageOptions, stop: &Stop) -> Result<()> {
    let filter = Filter::new(&options.filter)?;
    Folder::create(&storage.data_dir)?;
    let sources = Sources::open(&options.sources, &filter, &storage.data_dir)?;
    let collect = |outlet| sources.map_or(Ok(()), |sources| sources.run(outlet));
    let start = || Pipeline::start(storage, &options.model, &options.lake, stop);
    if options.sources.once {
        let pipeline = start()?;
        let collected = collect(pipeline.outlet.clone());
        let drained = pipeline.drain();
        return pipeline.finish(collected.and(drained));
    }
    serve(&options.serving, filter, start, collect, stop)
}

pub fn demo(serving: &ServeOptions, model: &ModelOptions, stop: &Stop) -> Result<()> {
    // It ignores every storage option, so that made-up posts cannot land among real ones.
    let folder = tempfile::Builder::new().prefix("tweetpulse-demo-").tempdir()?;
    let storage =
        StorageOptions { data_dir: folder.path().into(), kafka: Default::default(), elastic: Default::default() };
    let start = || Pipeline::start(&storage, model, &LakeOptions { lake: None, lake_roll: Default::default() }, stop);
    println!("All posts in this demo are made up.");
    serve(serving, Filter::new(&FilterOptions::default())?, start, |outlet| live::demo::run(&outlet), stop)
}

fn serve(
    options: &ServeOptions,
    filter: Filter,
    start: impl FnOnce() -> Result<Pipeline>,
    collect: impl FnOnce(Outlet) -> Result<()>,
    stop: &Stop,
) -> Result<()> {
    let server = Server::start(&options.listen, Some(options.access.clone()), stop)?;
    let pipeline = start()?;
    let outlet = pipeline.outlet.clone();
    let served = tweets_api::routes(pipeline.store.clone(), outlet.bus.clone(), Some(PushApi::openapi()), stop)
        .and_then(|routes| {
            bus::report_lag(outlet.bus.clone(), stop.clone());
            server.serve(routes.merge(push::routes(outlet.clone(), FileOptions::default(), filter)));
            println!("Tweetpulse is at http://{} (Ctrl-C stops it)", server.address);
            collect(outlet)?;
            server.join()
        });
    pipeline.finish(served)
}
