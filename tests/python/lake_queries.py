"""The shipped queries, and the API's answers that they must equal."""

from datetime import UTC, datetime

import pytest
import requests

from support import ROOT

SQL = ROOT / "deploy" / "lake"
WINDOW = "hashtag=covid&min_followers=501&from=2021-03-05T12:00:00Z&to=2021-03-05T18:00:00Z&size=1000"
PATHS = {
    "most_reposted_authors": "stats/influencers",
    "most_followed_authors": "authors",
    "authors_by_hashtag": f"authors?{WINDOW}",
    "per_half_hour": "stats/timeline?interval=30m",
}


def assert_same_answers(address, ask):
    """`ask` runs SQL, and gives its rows as dictionaries."""
    assert set(PATHS) == {path.stem for path in (SQL / "queries").iterdir()}
    for name, path in PATHS.items():
        reply = requests.get(f"{address}/api/v1/{path}").json()
        expected = reply.get("items") or [bucket for bucket in reply["buckets"] if bucket["total"]]
        rows = ask((SQL / "queries" / f"{name}.sql").read_text())
        assert len(rows) == len(expected) >= 10, name
        for row, wanted in zip(rows, expected, strict=True):
            row = {
                key: value.astimezone(UTC).strftime("%FT%TZ") if isinstance(value, datetime) else value
                for key, value in row.items()
            }
            assert row == pytest.approx({key: wanted[key] for key in row}), name
    total = requests.get(f"{address}/api/v1/stats/summary").json()["total"]
    assert ask("SELECT count(*) AS copies, count(DISTINCT id) AS ids FROM tweets") == [{"copies": total, "ids": total}]
