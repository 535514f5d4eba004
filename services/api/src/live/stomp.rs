//! The server's side of STOMP 1.2, for subscribers only. It does no I/O.

use std::time::Duration;

use runtime::access::OwesToken;

const DESTINATION: &str = "/topic/processed-tweets";
const MAX_FRAME_BYTES: usize = 16 << 10;
const MAX_SUBSCRIPTIONS: usize = 16;
const FASTEST_BEAT_MILLIS: u64 = 1000;

#[derive(Default)]
pub struct Session {
    owes: Option<OwesToken>,
    /// The start of a frame whose end has not come.
    unfinished: String,
    pub is_connected: bool,
    pub is_over: bool,
    /// How often the client wants to hear from us.
    pub beat: Option<Duration>,
    /// Each id as the client escaped it, and whether it acknowledges messages.
    subscriptions: Vec<(String, bool)>,
    sent: u64,
}

impl Session {
    pub fn new(owes: Option<OwesToken>) -> Self {
        Self { owes, ..Self::default() }
    }

    /// Takes what the client sent, which may be any number of frames or a part of one, and gives the replies.
    pub fn receive(&mut self, text: &str) -> Vec<String> {
        let received = std::mem::take(&mut self.unfinished) + text;
        let (whole, unfinished) = received.rsplit_once('\0').unwrap_or(("", &received));
        self.unfinished = unfinished.trim_start_matches(['\r', '\n']).into();
        let mut replies = Vec::new();
        for frame in
            whole.split('\0').map(|frame| frame.trim_start_matches(['\r', '\n'])).filter(|frame| !frame.is_empty())
        {
            if !self.is_over {
                replies.extend(self.answer(frame).unwrap_or_else(|reason| Some(self.fail(reason))));
            }
        }
        if self.unfinished.len() > MAX_FRAME_BYTES {
            replies.push(self.fail("the frame is too large"));
        }
        replies
    }

    /// The record as one frame for each subscription.
    pub fn messages(&mut self, json: &str) -> Vec<String> {
        let message = |(id, acknowledges): &(String, bool)| {
            self.sent += 1;
            let (number, length) = (self.sent, json.len());
            let ack = if *acknowledges { format!("ack:{number}\n") } else { String::new() };
            format!(
                "MESSAGE\nsubscription:{id}\nmessage-id:{number}\n{ack}destination:{DESTINATION}\n\
                 content-type:application/json\ncontent-length:{length}\n\n{json}\0"
            )
        };
        self.subscriptions.iter().map(message).collect()
    }

    fn fail(&mut self, reason: &str) -> String {
        self.is_over = true;
        self.subscriptions.clear();
        format!("ERROR\nversion:1.2\nmessage:{reason}\n\n\0")
    }

    /// Header values stay escaped: we only compare them with plain words, or send them back.
    fn answer(&mut self, frame: &str) -> Result<Option<String>, &'static str> {
        let mut lines = frame.lines();
        let command = lines.next().unwrap_or_default();
        let headers: Vec<_> =
            lines.take_while(|line| !line.is_empty()).filter_map(|line| line.split_once(':')).collect();
        let header =
            |name: &str| headers.iter().find(|(other, _)| other.eq_ignore_ascii_case(name)).map(|&(_, value)| value);
        match command {
            "CONNECT" | "STOMP" if !self.is_connected => return self.connect(&header).map(Some),
            _ if !self.is_connected => return Err("send CONNECT first"),
            "SUBSCRIBE" => {
                let id = header("id").ok_or("SUBSCRIBE needs an id")?;
                if header("destination") != Some(DESTINATION) {
                    return Err("the only destination is /topic/processed-tweets");
                }
                if self.subscriptions.len() == MAX_SUBSCRIPTIONS
                    || self.subscriptions.iter().any(|(other, _)| other == id)
                {
                    return Err("the id is in use, or there are too many subscriptions");
                }
                self.subscriptions.push((id.into(), header("ack").is_some_and(|mode| mode != "auto")));
            }
            "UNSUBSCRIBE" => self.subscriptions.retain(|(id, _)| Some(id.as_str()) != header("id")),
            "ACK" | "NACK" => {}
            "DISCONNECT" => self.is_over = true,
            _ => return Err("this feed can only be subscribed to"),
        }
        Ok(header("receipt").map(|id| format!("RECEIPT\nreceipt-id:{id}\n\n\0")))
    }

    fn connect<'a>(&mut self, header: &impl Fn(&str) -> Option<&'a str>) -> Result<String, &'static str> {
        if !header("accept-version").is_some_and(|versions| versions.split(',').any(|version| version.trim() == "1.2"))
        {
            return Err("only STOMP 1.2 is spoken");
        }
        let mut presented = ["passcode", "authorization"].into_iter().filter_map(header);
        if self.owes.as_ref().is_some_and(|owes| !presented.any(|token| owes.is_paid_by(token))) {
            return Err("give the token as the passcode");
        }
        let wanted = header("heart-beat")
            .and_then(|beats| beats.split_once(',')?.1.trim().parse::<u32>().ok())
            .filter(|&millis| millis > 0);
        self.beat = wanted.map(|millis| Duration::from_millis(u64::from(millis).max(FASTEST_BEAT_MILLIS)));
        self.is_connected = true;
        // We ask for no beats, since a hidden browser tab is slow to send them.
        Ok(format!("CONNECTED\nversion:1.2\nheart-beat:{FASTEST_BEAT_MILLIS},0\n\n\0"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const OPENING: &str = "CONNECT\r\naccept-version:1.1,1.2\r\n\r\n\0\nSUBSCRIBE\nid:a\\cb\ndestination:/topic/processed-tweets\nreceipt:r\n\n\0";

    #[test]
    fn frames_may_be_split_anywhere_and_lengths_count_bytes() {
        for cut in 0..OPENING.len() {
            let mut session = Session::new(None);
            let replies = [session.receive(&OPENING[..cut]), session.receive(&OPENING[cut..])].concat();
            assert_eq!(replies, ["CONNECTED\nversion:1.2\nheart-beat:1000,0\n\n\0", "RECEIPT\nreceipt-id:r\n\n\0"]);
            let message = session.messages("\"😀\"").remove(0);
            assert!(message.contains("subscription:a\\cb\n") && message.ends_with("content-length:6\n\n\"😀\"\0"));
        }
    }

    #[test]
    fn an_error_ends_the_session_and_its_messages() {
        for frame in ["SEND\ndestination:/x\n\n\0", "SUBSCRIBE\nid:2\ndestination:/other\n\n\0", &"x".repeat(20_000)] {
            let mut session = Session::new(None);
            session.receive(OPENING);
            assert!(
                session.receive(frame)[0].starts_with("ERROR") && session.is_over && session.messages("{}").is_empty()
            );
        }
    }
}
