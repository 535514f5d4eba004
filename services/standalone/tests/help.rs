use std::process::Command;

fn printed(arguments: &[&str]) -> String {
    let secrets = [
        "TOKEN",
        "X_TOKEN",
        "MASTODON_TOKEN",
        "KAFKA_CONFIG",
        "ELASTICSEARCH",
        "ELASTICSEARCH_PASSWORD",
        "ELASTICSEARCH_API_KEY",
    ];
    let mut command = Command::new(env!("CARGO_BIN_EXE_tweetpulse"));
    let output =
        command.envs(secrets.map(|name| (format!("TWEETPULSE_{name}"), "hunter2"))).args(arguments).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn help_shows_no_secret() {
    for command in ["demo", "run", "import", "analyze", "export", "report", "dead-letters", "lake"] {
        let help = printed(&[command, "--help"]);
        assert!(help.contains("TWEETPULSE_") && !help.contains("hunter2"), "{help}");
    }
}

#[test]
fn completions_know_the_options() {
    assert!(printed(&["completions", "bash"]).contains("--min-followers"));
}
