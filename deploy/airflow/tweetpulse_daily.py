"""Collects from X, compacts the lake and writes yesterday's report.

The worker needs `tweetpulse` on its PATH, and these variables: TWEETPULSE_X_SEARCH, TWEETPULSE_X_TOKEN, TWEETPULSE_LAKE,
TWEETPULSE_DATA_DIR (a folder that outlasts the task, for the cursor) and TWEETPULSE_OUTPUT (the reports' folder).
"""

from datetime import UTC, datetime, timedelta

from airflow.providers.standard.operators.bash import BashOperator
from airflow.sdk import DAG

with DAG(
    "tweetpulse_daily",
    schedule="15 0 * * *",
    start_date=datetime(2021, 1, 1, tzinfo=UTC),
    catchup=False,
    max_active_runs=1,
    # Each step is safe to repeat.
    default_args={"retries": 3, "retry_delay": timedelta(minutes=5), "execution_timeout": timedelta(hours=4)},
):
    collect = BashOperator(task_id="collect", bash_command='tweetpulse run --x-search "$TWEETPULSE_X_SEARCH" --once')
    compact = BashOperator(task_id="compact", bash_command="tweetpulse lake compact")
    report = BashOperator(task_id="report", bash_command="tweetpulse report --day {{ macros.ds_add(ds, -1) }}")
    collect.set_downstream(compact)
    compact.set_downstream(report)
