//! The web dashboard. Its files are in the binary.

use axum::Router;
use axum::http::header;
use axum::routing::get;

/// Even if a post got into the page as markup, it could run nothing and reach no other site.
const POLICY: &str = "default-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'";

macro_rules! files {
    ($($name:literal),*) => { [$(($name, include_str!(concat!("../web/", $name)))),*] };
}

pub fn routes() -> Router {
    let files = files![
        "index.html",
        "style.css",
        "icon.svg",
        "app.js",
        "api.js",
        "charts.js",
        "controls.js",
        "dom.js",
        "format.js",
        "live.js",
        "lists.js",
        "posts.js",
        "state.js"
    ];
    files.into_iter().fold(Router::new(), |router, (name, content)| {
        let (path, media_type) = match name.rsplit('.').next() {
            Some("html") => ("/".into(), "text/html; charset=utf-8"),
            Some("css") => (format!("/web/{name}"), "text/css; charset=utf-8"),
            Some("svg") => (format!("/web/{name}"), "image/svg+xml"),
            _ => (format!("/web/{name}"), "text/javascript; charset=utf-8"),
        };
        let headers = [
            (header::CONTENT_TYPE, media_type),
            (header::CONTENT_SECURITY_POLICY, POLICY),
            (header::CACHE_CONTROL, "no-cache"),
        ];
        router.route(&path, get((headers, content)))
    })
}
