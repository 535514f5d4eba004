"""Spark, Jupyter and Airflow on the files in deploy/. They are large, so `tests/engines/run` installs and runs them, and CI does not."""

import http.server
import json
import threading

import nbclient
import nbformat
from pyspark.sql import SparkSession

from lake_queries import SQL, assert_same_answers
from support import ROOT, run


def test_spark_agrees_with_the_api_before_and_after_compaction(server, tmp_path):
    local = {
        "spark.ui.enabled": "false",
        "spark.driver.host": "127.0.0.1",
        "spark.sql.shuffle.partitions": "2",
        "spark.sql.warehouse.dir": str(tmp_path / "w"),
    }
    spark = SparkSession.builder.master("local[2]").config(map=local).getOrCreate()
    for _ in range(2):
        spark.sql(f"SET lake = {tmp_path / 'lake'}")
        for statement in ((SQL / "spark.sql").read_text() + (SQL / "view.sql").read_text()).split(";\n")[:-1]:
            spark.sql(statement)
        assert_same_answers(server, lambda sql: [row.asDict() for row in spark.sql(sql).collect()])
        run("tweetpulse", "lake", "compact", cwd=tmp_path)
    spark.stop()


def test_the_notebook_draws_its_plot(server, tmp_path, monkeypatch):
    monkeypatch.setenv("TWEETPULSE_LAKE", str(tmp_path / "lake"))
    notebook = nbclient.execute(nbformat.read(SQL / "sentiment.ipynb", 4), cwd=SQL)
    assert any("image/png" in output.get("data", {}) for output in notebook.cells[-1].outputs)


class RecentSearch(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        post = {"id": "1367839000000000001", "text": "Lovely day", "created_at": "2021-03-05T14:07:09Z", "lang": "en"}
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps({"data": [post], "meta": {"result_count": 1, "newest_id": post["id"]}}).encode())


def test_the_dag_collects_compacts_and_reports(tmp_path):
    stand_in = http.server.HTTPServer(("127.0.0.1", 0), RecentSearch)
    threading.Thread(target=stand_in.serve_forever, daemon=True).start()
    options = {"X_URL": f"http://127.0.0.1:{stand_in.server_port}", "X_SEARCH": "from:mira", "X_TOKEN": "made-up"}
    options |= {"LAKE": tmp_path / "lake", "DATA_DIR": tmp_path / "data", "OUTPUT": tmp_path}
    env = {f"TWEETPULSE_{name}": str(value) for name, value in options.items()}
    env |= {
        "AIRFLOW_HOME": str(tmp_path / "airflow"),
        "AIRFLOW__CORE__DAGS_FOLDER": str(ROOT / "deploy" / "airflow"),
        "AIRFLOW__CORE__LOAD_EXAMPLES": "false",
    }
    run("airflow", "db", "migrate", env=env)
    run("airflow", "dags", "test", "tweetpulse_daily", "2021-03-06", env=env)
    assert (tmp_path / "report-2021-03-05.xlsx").exists() and (tmp_path / "lake" / "tweets" / "month=2021-03").exists()
