//! CSV and XLSX, as tools write them and as people save them again.

use rust_xlsxwriter::{ExcelDateTime, Format, Workbook};
use serde_json::json;

use crate::files::{assert_has, read, texts};
use crate::support::posts::id;
use crate::support::process::Desk;

const CLEAN: &str = "created_at,username,text,likes\n2026-03-05T14:07:00Z,mira,\"Tea, \"\"hot\"\"\nand café\",1234\n2026-03-25T09:00:00Z,tom,Late again,0\n";

#[test]
fn a_table_saved_any_usual_way_gives_the_same_records() {
    let expected = read("", CLEAN);
    assert_has(
        &expected[0],
        json!({"text": "Tea, \"hot\"\nand café", "created_at": "2026-03-05T14:07:00Z", "author": {"handle": "mira"}, "metrics": {"likes": 1234}}),
    );
    let text = "\"Tea, \"\"hot\"\"\r\nand café\"";
    for (options, saved) in [
        (
            "",
            format!(
                "\u{feff}Created At;UserName;TEXT;Likes\r\n05.03.2026 14:07;@mira;{text};1.234\r\n;;;\r\n25.03.2026 09:00;tom;Late again;0"
            ),
        ),
        (
            "",
            format!(
                "Tweets\n\nExported by Ana\n\tdate\ttime\thandle\ttweet\tlike_count\n0\t3/5/26\t2:07 PM\tmira\t{text}\t1,234\n1\t3/25/26\t9:00 AM\ttom\tLate again\t0\nTotal\n"
            ),
        ),
        (
            "",
            format!(
                "sep=|\rtimestamp|user|content|favorites\r1772719620|mira|{text}|1234.0\rtimestamp|user|content|favorites\r1774429200000|tom|Late again|0\r"
            ),
        ),
        (
            "--timezone Europe/Paris --column text=answer,created_at=1",
            format!("when,author,answer,likes\n5 March 2026 15:07,mira,{text},1234\n25/03/2026 10:00,tom,Late again,0"),
        ),
        ("--column text=3,date=1,handle=2,likes=4", CLEAN.split_once('\n').unwrap().1.into()),
    ] {
        assert_eq!(read(options, &saved), expected, "{saved}");
    }

    let mut workbook = Workbook::new();
    workbook.add_worksheet().write(0, 0, "Notes on the survey").unwrap();
    let sheet = workbook
        .add_worksheet()
        .write(0, 0, "Posts")
        .unwrap()
        .write_row(2, 1, ["Date", "Author", "Text", "Likes"])
        .unwrap();
    for (row, (time, author, text, likes)) in (4..).zip([
        ("2026-03-05T14:07:00", "mira", "Tea, \"hot\"\nand café", 1234),
        ("2026-03-25T09:00:00", "tom", "Late again", 0),
    ]) {
        let (time, format) =
            (ExcelDateTime::parse_from_str(time).unwrap(), Format::new().set_num_format("dd/mm/yy hh:mm"));
        sheet
            .write_with_format(row, 1, &time, &format)
            .unwrap()
            .write_row(row, 2, [author, text])
            .unwrap()
            .write(row, 4, likes)
            .unwrap();
    }
    assert_eq!(read("", workbook.save_to_buffer().unwrap()), expected);
}

#[test]
fn spaces_after_the_separators_are_not_text() {
    assert_eq!(texts(&read("", "author, text\nmira, one\ntom, \"two\"")), ["one", "two"]);
}

#[test]
fn what_a_file_cannot_settle_gets_a_message_that_names_the_option() {
    for (content, named, option, text) in [
        (&b"date,text\n03/04/2021,one\n"[..], "--day-first", "--day-first", "one"),
        (
            b"text,likes\ncaf\xe9,1\n",
            ":2: the text is not UTF-8; give the file's encoding, such as --encoding",
            "--encoding windows-1252",
            "café",
        ),
        (b"when,said\n1,hello\n2,there\n", "--column text=", "--column text=said", "hello"),
        (b"date,text\n2021-03-04 10:00 IST,one\n", "--timezone", "--timezone Asia/Kolkata", "one"),
    ] {
        assert!(Desk::new().pipe("tweetpulse analyze", content).failed_with(named).stdout.is_empty());
        assert_eq!(read(option, content)[0]["text"], text);
    }
}

#[test]
fn a_row_that_would_be_misread_is_rejected() {
    for (row, reason) in [
        ("2021-01-01,one, two", ":3: the row has 3 cells"),
        ("soon,one", ":3: the date \"soon\""),
        ("2021-01-01,\"one\n2021-01-02,two", ":3: a quote is not closed"),
    ] {
        let outcome = Desk::new()
            .pipe("tweetpulse analyze", format!("date,text\r\n2021-01-01,\"Yes\" she said\r\n{row}"))
            .failed_with(reason);
        assert_eq!(texts(&outcome.lines()), ["\"Yes\" she said"]);
    }
}

#[test]
fn an_id_shows_the_zone_and_the_order_of_day_and_month() {
    let fourth_of_april = id(7 * 86_400 + 3600 + 30);
    let records =
        read("", format!("tweet_id,date,text\n{fourth_of_april},4/3/2026 20:00,local time\n,4/1/2026 10:00,no id\n"));
    assert_eq!(
        [&records[0]["created_at"], &records[1]["created_at"]],
        ["2026-04-04T01:00:30Z", "2026-04-01T10:00:00Z"]
    );
}

#[test]
fn row_numbers_and_rounded_ids_merge_nothing() {
    let desk = Desk::new();
    desk.write("in/a.csv", "id,text\n1,first\n2,second")
        .write("in/b.csv", "id,text\n1,third\n2,fourth")
        .write("in/picture.png", [0x89, 1, 2, 3, 4, 5, 6, 7, 1, 2, 3]);
    desk.write("in/deeper/c.csv", "id_str,text\n1.20E+18,fifth\n1.20E+18,sixth");
    let outcome = desk.run("tweetpulse import in --json").ok();
    assert_has(&outcome.lines()[0], json!({"read": 6, "stored": 6}));
    assert!(outcome.stderr.contains("rounded the ids"));
}

#[test]
fn what_pandas_r_and_mongodb_leave_in_cells_is_not_misread() {
    let link = format!("https://x.com/mira/status/{}", id(0));
    let table = format!(
        "url,user,user_id,text,extended_tweet.full_text,truncated,hashtags,is_reply,date\n\
         {link},{{'id': 44}},x44,cut…,whole,True,\"c(\"\"a\"\", \"\"b\"\")\",yes,2026-03-28 00:14:30"
    );
    let expected = json!({"text": "whole", "truncated": null, "hashtags": ["a", "b"], "kind": "reply", "author": {"id": "44", "handle": "mira"}, "created_at": "2026-03-28T00:14:30Z"});
    assert_has(&read("", table)[0], expected);
    let dump =
        json!({"id": {"$numberLong": id(1)}, "text": "dumped", "date": {"$date": {"$numberLong": "1774656005000"}}});
    assert_has(&read("", dump.to_string())[0], json!({"id": id(1), "created_at": "2026-03-28T00:00:05Z"}));
}

#[test]
fn a_name_is_read_as_its_tool_means_it() {
    let first = |content: String| read("", content).remove(0);
    let kaggle = first("user_name,user_description,user_created,date,text\nMira Q,hi,2010-01-01,2020-07-25 12:27:21,cut sh… https://t.co/a".into());
    assert_has(
        &kaggle,
        json!({"author": {"name": "Mira Q", "handle": null}, "created_at": "2020-07-25T12:27:21Z", "truncated": true}),
    );
    let scweet = first(format!(
        "UserScreenName,UserName,Tweet,Text,Tweet URL\nMira Q,@mira,7,hello,https://twitter.com/mira/status/{}",
        id(1)
    ));
    assert_has(&scweet, json!({"id": id(1), "text": "hello", "author": {"name": "Mira Q", "handle": "mira"}}));
    let twarc = first(format!(
        "id,referenced_tweets.retweeted.id,text,author.username,public_metrics.like_count,public_metrics.retweet_count\n{},{},a\\nb,mira,9,4",
        id(2),
        id(1)
    ));
    assert_has(
        &twarc,
        json!({"kind": "repost", "text": "a\nb", "metrics": {}, "referenced": {"id": id(1), "reposts": 4}}),
    );
    let airline = first("airline_sentiment,name,text,tweet_coord,tweet_created\nneutral,mira,hello,\"[53.8, -1.5]\",2015-03-05 06:07:09 -0800".into());
    assert_has(
        &airline,
        json!({"author": {"handle": "mira"}, "geo": {"lat": 53.8, "lon": -1.5}, "created_at": "2015-03-05T14:07:09Z"}),
    );
    let headerless = first(
        "\"0\",\"1467000001\",\"Mon Apr 06 22:19:45 PDT 2009\",\"NO_QUERY\",\"mira\",\"&quot;hello&quot;\"".into(),
    );
    assert_has(&headerless, json!({"id": "1467000001", "text": "\"hello\"", "created_at": "2009-04-07T05:19:45Z"}));
}

#[test]
fn stray_quotes_between_tabs_merge_no_rows() {
    let posts = ["\"Half a quote", "between", "the other half\"", "\"never closed", "last"];
    let rows = posts.map(|text| format!("mira\t{text}\t1\r\n")).concat();
    assert_eq!(texts(&read("", format!("author\ttext\tlikes\r\n{rows}"))), posts);
}

#[test]
fn an_id_shows_the_zone_of_a_bare_time() {
    for local in ["2026-03-27 19:00", "2026-03-28 05:30", "2026-03-28 05:45", "2026-03-28 13:45"] {
        let records = read("", format!("id,date,text\n{},{local},Tea", id(9)));
        assert_has(&records[0], json!({"created_at": "2026-03-28T00:00:09Z"}));
    }
}
