//! Wires the four services' libraries into one process.

mod cli;
mod files;
mod folder;
mod output;
mod pipeline;
mod serve;
mod stored;

use std::process::ExitCode;

use clap::{CommandFactory, Parser};

use cli::{Cli, Command, LakeCommand};

fn main() -> ExitCode {
    let Cli { command, storage, log } = Cli::parse();
    runtime::main(&log, |stop| match &command {
        Command::Demo { serving, model } => serve::demo(serving, model, &stop),
        Command::Run(options) => serve::run(options, &storage, &stop),
        Command::Import(options) => files::import(options, &storage, &stop),
        Command::Analyze(input) => files::analyze(input, &stop),
        Command::Export(options) => stored::export(options, &storage, &stop),
        Command::Report(options) => stored::report(options, &storage, &stop),
        Command::DeadLetters(command) => stored::dead_letters(command, &storage, &stop),
        Command::Lake(LakeCommand::Compact { lake }) => stored::compact(lake.as_ref(), &storage),
        Command::Completions { shell } => {
            clap_complete::generate(*shell, &mut Cli::command(), "tweetpulse", &mut output::Stdout);
            Ok(())
        }
    })
}
