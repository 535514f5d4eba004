/// A declared language as a plain lower-case code, or `None` for the ways of saying that there is none.
pub fn language(declared: &str) -> Option<String> {
    let code = declared.trim().split(['-', '_']).next()?.to_ascii_lowercase();
    match code.as_str() {
        "in" => Some("id".into()),
        "iw" => Some("he".into()),
        "eng" | "english" => Some("en".into()),
        "und" | "zxx" | "art" | "qam" | "qme" | "qht" | "qct" | "qst" | "xx" => None,
        _ => Some(code)
            .filter(|code| (2..=3).contains(&code.len()) && code.bytes().all(|byte| byte.is_ascii_lowercase())),
    }
}
