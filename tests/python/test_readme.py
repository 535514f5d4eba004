"""Runs the README's `bash` examples. Its `sh` ones need a build or an outside service."""

import json
import re

from support import ROOT, run, serving


def test_the_examples_work(tmp_path):
    files, api = re.findall(r"```bash\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)
    analysed = json.loads(run("bash", "-ec", files, cwd=tmp_path).splitlines()[-1])
    assert analysed["sentiment"]["label"] == "positive" and (tmp_path / "rail.xlsx").exists()
    with serving("tweetpulse", "run", cwd=tmp_path) as address:
        printed = run("bash", "-ec", api.replace("http://127.0.0.1:8080", address))
    assert printed.startswith('{"items":[{"key":"rail","count":1,') and '"stored":1' in printed
