//! Our binaries, as child processes.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use serde_json::Value;
use tempfile::{NamedTempFile, TempDir};

use super::client::Client;
use super::wait_for;

/// `TWEETPULSE_BINARIES` can name another folder, such as that of a release build.
pub fn binary(name: &str) -> PathBuf {
    let beside_the_tests = || std::env::current_exe().unwrap().ancestors().nth(2).unwrap().to_owned();
    let path = std::env::var_os("TWEETPULSE_BINARIES").map_or_else(beside_the_tests, PathBuf::from).join(name);
    assert!(path.exists(), "{} is missing; run the tests with --workspace", path.display());
    path
}

/// `line` is a binary's name and its arguments, with spaces between them.
pub fn command(folder: &Path, line: &str) -> Command {
    let mut words = line.split_whitespace();
    let mut command = Command::new(binary(words.next().unwrap()));
    command.args(words).current_dir(folder).env_clear().envs(super::cluster::S3_VARIABLES);
    command
}

pub struct Process {
    child: Child,
    log: NamedTempFile,
}

impl Process {
    pub fn spawn(command: &mut Command) -> Self {
        let log = NamedTempFile::new().unwrap();
        let file = || log.as_file().try_clone().unwrap();
        Self { child: command.stdin(Stdio::null()).stdout(file()).stderr(file()).spawn().unwrap(), log }
    }

    pub fn id(&self) -> u32 {
        self.child.id()
    }

    pub fn log(&self) -> String {
        String::from_utf8_lossy(&std::fs::read(self.log.path()).unwrap()).into()
    }

    #[track_caller]
    pub fn wait_for_log(&self, text: &str) {
        wait_for(true, || self.log().contains(text));
    }

    /// A client for the address on which it listens, whether it is ready or not.
    #[track_caller]
    pub fn client(&self) -> Client {
        self.wait_for_log("listening on ");
        let log = self.log();
        Client::new(log.split("listening on ").nth(1).unwrap().split(['\n', '"']).next().unwrap())
    }

    #[track_caller]
    pub fn ready(&self) -> Client {
        let client = self.client();
        wait_for(Some(200), || client.try_get("/readyz").map(|reply| reply.status));
        client
    }

    pub fn signal(&self, name: &str) {
        assert!(Command::new("kill").args([&format!("-{name}"), &self.id().to_string()]).status().unwrap().success());
    }

    pub fn is_running(&mut self) -> bool {
        self.child.try_wait().unwrap().is_none()
    }

    /// Sends SIGTERM, and says whether the process then ended well.
    #[track_caller]
    pub fn terminate(&mut self) -> bool {
        self.signal("TERM");
        wait_for(false, || self.is_running());
        self.child.wait().unwrap().success()
    }
}

/// Dropping a process kills it with SIGKILL.
impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
        if std::thread::panicking() {
            let log = self.log();
            let lines: Vec<_> = log.lines().collect();
            eprintln!("--- process {}\n{}", self.id(), lines[lines.len().saturating_sub(15)..].join("\n"));
        }
    }
}

pub struct Outcome {
    pub succeeded: bool,
    pub stdout: String,
    pub stderr: String,
}

impl Outcome {
    #[track_caller]
    pub fn lines(&self) -> Vec<Value> {
        self.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    #[track_caller]
    pub fn ok(self) -> Self {
        assert!(self.succeeded, "{}", self.stderr);
        self
    }

    #[track_caller]
    pub fn failed_with(self, message: &str) -> Self {
        assert!(!self.succeeded && self.stderr.contains(message), "expected {message:?} in: {}", self.stderr);
        self
    }
}

/// An empty folder in which commands run.
pub struct Desk(TempDir);

impl Desk {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> &Self {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), content).unwrap();
        self
    }

    pub fn command(&self, line: &str) -> Command {
        command(self.0.path(), line)
    }

    pub fn run(&self, line: &str) -> Outcome {
        self.pipe(line, "")
    }

    pub fn pipe(&self, line: &str, input: impl AsRef<[u8]>) -> Outcome {
        let mut child =
            self.command(line).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let (mut stdin, input) = (child.stdin.take().unwrap(), input.as_ref().to_vec());
        std::thread::spawn(move || stdin.write_all(&input));
        let output = child.wait_with_output().unwrap();
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Outcome { succeeded: output.status.success(), stdout: text(&output.stdout), stderr: text(&output.stderr) }
    }

    /// Starts a command that listens, on a free port.
    pub fn start(&self, line: &str) -> Process {
        Process::spawn(self.command(line).env("TWEETPULSE_LISTEN", "127.0.0.1:0"))
    }
}
