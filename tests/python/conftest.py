import pytest
import requests

from support import INDEX, ROOT, posts, run, serving


@pytest.fixture
def cluster():
    """Empty topics and no index. OpenSearch and S3 must be up: `tests/cluster start`."""
    run(ROOT / "tests" / "cluster", "start", "kafka")
    requests.delete(f"{INDEX}/tweets_processed_v1")


@pytest.fixture
def server(tmp_path):
    """`tweetpulse run` on the made-up posts, with a lake in `tmp_path`."""
    run("tweetpulse", "import", "--lake", "lake", input=posts(), cwd=tmp_path)
    with serving("tweetpulse", "run", cwd=tmp_path) as address:
        yield address
