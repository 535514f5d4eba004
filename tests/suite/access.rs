//! Who can read and write.

use crate::support::posts;
use crate::support::process::Desk;

#[test]
fn another_sites_page_cannot_use_a_local_instance() {
    let desk = Desk::new();
    let server = desk.start("tweetpulse run --allow-origin https://ours.example");
    let client = server.ready();
    for stranger in [
        client.with("origin", "https://other.example"),
        client.with("origin", "null"),
        client.with("host", "other.example"),
    ] {
        assert_eq!([stranger.get("/api/v1/tweets").status, stranger.push(posts::numbered(0..1)).status], [403; 2]);
        assert_eq!(stranger.live("").err(), Some(403));
    }
    assert_eq!(client.with("origin", &client.address).push(posts::numbered(0..1)).status, 200);
    assert_eq!(
        client.with("origin", "https://ours.example").get("/api/v1/tweets").headers["access-control-allow-origin"],
        "https://ours.example"
    );
}

#[test]
fn the_token_covers_every_door_but_health_and_is_never_logged() {
    let desk = Desk::new();
    desk.write("token.txt", "hunter2\n");
    let server = desk.start("tweetpulse run --token file:token.txt --log-level debug --log-format json");
    let client = server.ready();
    for stranger in [client.clone(), client.with("authorization", "Bearer hunter")] {
        assert_eq!(["/", "/docs/", "/api/v1/export", "/api/v1/status"].map(|path| stranger.get(path).status), [401; 4]);
        assert_eq!((stranger.push("{}").status, stranger.live("").err()), (401, Some(401)));
        assert_eq!(stranger.with("sec-websocket-protocol", "stomp-ish").live("").err(), Some(401));
        assert_eq!(["/healthz", "/metrics"].map(|path| stranger.get(path).status), [200; 2]);
    }
    // The second is "any:hunter2", as a browser sends it.
    for credentials in ["Bearer hunter2", "Basic YW55Omh1bnRlcjI="] {
        let known = client.with("authorization", credentials);
        assert!(
            known.get("/").status == 200 && known.push(posts::numbered(0..1)).status == 200 && known.live("").is_ok()
        );
    }
    for (passcode, answer) in [("wrong", "ERROR"), ("hunter2", "CONNECTED")] {
        let mut socket = client.with("sec-websocket-protocol", "v12.stomp").live("").unwrap();
        socket.send(&format!("CONNECT\naccept-version:1.2\npasscode:{passcode}\n\n\0"));
        assert!(socket.text().starts_with(answer));
    }
    let log = server.log();
    assert!(!log.contains("hunter2") && log.lines().next().unwrap().starts_with("{\""));
}

#[test]
fn listening_beyond_loopback_is_a_choice_and_never_opens_writing() {
    let desk = Desk::new();
    desk.run("tweetpulse run --listen 0.0.0.0:0").failed_with("--token");
    let server = desk.start("tweetpulse run --listen 0.0.0.0:0 --public-read");
    let client = server.ready();
    assert_eq!([client.get("/api/v1/tweets").status, client.push(posts::numbered(0..1)).status], [200, 403]);
}

#[test]
fn a_password_in_an_address_or_a_setting_is_in_no_message() {
    let desk = Desk::new();
    let refusing = crate::support::serve(axum::Router::new().fallback(axum::http::StatusCode::UNAUTHORIZED));
    let api = desk.start(&format!("tweets-api --elasticsearch {}", refusing.replace("//", "//user:hunter2@")));
    api.wait_for_log("check its user");
    assert!(api.client().get("/readyz").status == 503 && !api.log().contains("hunter2"));
    let refused = desk
        .run("tweets-processor --kafka 127.0.0.1:1 --kafka-config sasl.pasword=hunter2")
        .failed_with("sasl.pasword");
    assert!(!refused.stderr.contains("hunter2"));
}
