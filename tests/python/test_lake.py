import uuid

import duckdb
import requests
from duckdb_extensions import import_extension

from lake_queries import SQL, assert_same_answers
from support import INDEX, KAFKA, S3_KEYS, posts, run, serving, wait_for

BOTH = ["--kafka", KAFKA, "--elasticsearch", INDEX]


def duckdb_on(lake):
    import_extension("httpfs")
    connection = duckdb.connect()
    keys = f"KEY_ID '{S3_KEYS['AWS_ACCESS_KEY_ID']}', SECRET '{S3_KEYS['AWS_SECRET_ACCESS_KEY']}'"
    connection.execute(
        f"LOAD httpfs; CREATE SECRET (TYPE s3, {keys}, ENDPOINT '127.0.0.1:8333', URL_STYLE 'path', USE_SSL false)"
    )
    connection.execute("SET VARIABLE lake = ?", [lake])
    connection.execute((SQL / "duckdb.sql").read_text() + (SQL / "view.sql").read_text())

    def ask(sql):
        result = connection.sql(sql)
        return [dict(zip(result.columns, row, strict=True)) for row in result.fetchall()]

    return ask


def test_duckdb_on_s3_agrees_with_the_api_before_and_after_compaction_and_a_rebuild(cluster, tmp_path):
    lake = f"s3://tweetpulse/{uuid.uuid4()}"
    lines = posts().splitlines(keepends=True)
    run("tweetpulse", "import", *BOTH, input="".join(lines[:300]), cwd=tmp_path)
    with (
        serving("tweets-api", *BOTH) as api,
        serving("tweets-collector", *BOTH, "--sink", "lake", "--lake", lake, "--lake-roll", "1s"),
    ):
        run("tweetpulse", "import", *BOTH, input="".join(lines[300:]), cwd=tmp_path)
        wait_for(lambda: requests.get(f"{api}/api/v1/status").json()["lag"].get("tweets-lake") == 0)
        ask = duckdb_on(lake)
        assert_same_answers(api, ask)

        run("tweetpulse", "lake", "compact", "--lake", lake)
        assert_same_answers(api, ask)
        assert ask("SELECT count(*) AS n FROM lake_rows WHERE type = 'tweet'") == ask(
            "SELECT count(*) AS n FROM tweets"
        )
        types = {row["column_name"]: row["column_type"] for row in ask("DESCRIBE tweets")}
        assert [types[name] for name in ("id", "created_at", "hashtags")] == [
            "VARCHAR",
            "TIMESTAMP WITH TIME ZONE",
            "VARCHAR[]",
        ]

        before = requests.get(f"{api}/api/v1/export?format=jsonl").text
        requests.delete(f"{INDEX}/tweets_processed_v1")
        run("tweetpulse", "import", *BOTH, lake, cwd=tmp_path)
        assert requests.get(f"{api}/api/v1/export?format=jsonl").text == before
        run("tweetpulse", "import", *BOTH, input="".join(line for line in lines if "delete" not in line), cwd=tmp_path)
        assert requests.get(f"{api}/api/v1/export?format=jsonl").text == before
