use std::process::Command;

#[test]
fn it_never_falls_back_on_local_storage() {
    let output = Command::new(env!("CARGO_BIN_EXE_tweets-processor"))
        .env_clear()
        .args(["--listen", "127.0.0.1:0"])
        .output()
        .unwrap();
    assert!(!output.status.success());
    assert!(String::from_utf8_lossy(&output.stderr).contains("--kafka"));
}
