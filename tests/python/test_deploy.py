"""No container engine is run. These check the files, and start each service with what the files give it."""

import contextlib
import json
import re
import subprocess
import uuid

import kubernetes_validate
import pytest
import requests
import yaml

from support import ENVIRONMENT, INDEX, KAFKA, ROOT, S3, S3_KEYS, posts, run, serving, wait_for

BUILDS = ["base", "overlays/trial", "overlays/production"]


def compose(**env):
    return json.loads(run("docker-compose", "--profile", "lake", "config", "--format", "json", env=env, cwd=ROOT))


def manifests(build):
    return list(yaml.safe_load_all(run("kustomize", "build", ROOT / "k8s" / build)))


def localised(command, variables, folder):
    """The same command and variables, with this machine's servers, folder and a free port."""
    swaps = {
        r"^kafka[\w.]*:\d+$": KAFKA,
        r"^http://elasticsearch.*": INDEX,
        r"^http://s3:.*": S3,
        r"^/data$": str(folder),
    }
    swaps |= {
        r"^0\.0\.0\.0:8080$": "0.0.0.0:0",
        r"^s3://tweetpulse/lake$": f"s3://tweetpulse/{uuid.uuid5(uuid.NAMESPACE_URL, str(folder))}",
    }

    def swapped(value):
        return next((new for pattern, new in swaps.items() if re.match(pattern, value)), value)

    return list(map(swapped, command)), {
        name: swapped(value) for name, value in variables.items() if value is not None
    } | S3_KEYS


def start_all(stack, services, folder):
    localised_services = {
        name: localised(command, variables, folder) for name, (command, variables) in services.items()
    }
    return {
        name: stack.enter_context(serving(*command, env=env, cwd=folder))
        for name, (command, env) in localised_services.items()
    }


def test_compose_pins_images_checks_health_and_stays_on_loopback():
    config = compose()
    for name, service in config["services"].items():
        assert re.search(r":\d+\.\d+", service["image"]), name
        assert all(port["host_ip"] == "127.0.0.1" for port in service.get("ports", [])), name
        assert "healthcheck" in service or service["restart"] == "on-failure", name
    assert not {"ports", "container_name"} & set(config["services"]["processor"]), "it could not be scaled"
    real = compose(POSTS="real")
    assert not {volume["name"] for volume in config["volumes"].values()} & {
        volume["name"] for volume in real["volumes"].values()
    }
    assert real["services"]["ingest"]["environment"]["TWEETPULSE_DEMO"] == "false"


def test_the_services_of_compose_show_the_demo_and_take_no_real_posts(cluster, tmp_path):
    ours = {
        name: (each["command"], each["environment"]) for name, each in compose()["services"].items() if "build" in each
    }
    assert len(ours) == 5
    with contextlib.ExitStack() as stack:
        addresses = start_all(stack, ours, tmp_path)
        wait_for(lambda: requests.get(f"{addresses['api']}/api/v1/stats/summary").json()["total"] > 1000)
        assert requests.get(addresses["api"], headers={"host": "other.example"}).status_code == 403
        assert not requests.post(f"{addresses['ingest']}/api/v1/ingest", json={"text": "real"}).ok
    refused = subprocess.run(
        ["tweets-ingest", "--kafka", KAFKA, "-"],
        input=posts(),
        env=ENVIRONMENT,
        capture_output=True,
        text=True,
        check=False,
    )
    assert refused.returncode != 0 and "made-up posts" in refused.stderr


@pytest.mark.parametrize("build", BUILDS)
def test_manifests_fit_the_kubernetes_schemas(build):
    built_in = [each for each in manifests(build) if each["kind"] != "ScaledObject"]
    assert len(built_in) >= 12
    for manifest in built_in:
        kubernetes_validate.validate(manifest, kubernetes_validate.latest_version(), strict=True)


@pytest.mark.parametrize("build", BUILDS[1:])
def test_the_pods_start_with_what_the_manifests_give_them(build, cluster, tmp_path):
    found = manifests(build)
    [config] = [each for each in found if each["kind"] == "ConfigMap"]
    variables = config["data"] | ({} if "trial" in build else {"TWEETPULSE_TOKEN": "from-the-secret"})
    services, jobs = {}, []
    for each in found:
        if each["kind"] in ("Deployment", "StatefulSet", "CronJob") and each["metadata"]["name"].startswith("tweets-"):
            pod = each["spec"].get("jobTemplate", each)["spec"]["template"]["spec"]
            [container] = pod["containers"]
            assert (
                pod["securityContext"]["runAsNonRoot"]
                and container["resources"]["limits"]
                and container["image"].endswith(":0.1.0")
            )
            assert container["envFrom"][0]["configMapRef"]["name"] == config["metadata"]["name"]
            if each["kind"] == "CronJob":
                jobs.append(container["command"])
            else:
                services[each["metadata"]["name"]] = (container["command"], variables)

    token = {"authorization": "Bearer from-the-secret"}
    with contextlib.ExitStack() as stack:
        addresses = start_all(stack, services, tmp_path)
        pushed = requests.post(f"{addresses['tweets-ingest']}/api/v1/ingest", data=posts(), headers=token)
        assert pushed.ok == ("trial" not in build)
        wait_for(
            lambda: requests.get(f"{addresses['tweets-api']}/api/v1/stats/summary", headers=token).json()["total"] > 400
        )
    for job in jobs:
        command, env = localised(job, variables, tmp_path)
        run(*command, env=env, cwd=tmp_path)
    assert len(list(tmp_path.glob("report-*.xlsx"))) == len(jobs) // 2


def test_the_alert_rules_are_valid_and_fire():
    run("promtool", "check", "rules", ROOT / "deploy" / "alerts.yml")
    assert "SUCCESS" in run("promtool", "test", "rules", ROOT / "tests" / "python" / "alerts_test.yml")
    defined = set(re.findall(r'\("(\w+)", \[', (ROOT / "crates" / "runtime" / "src" / "metrics.rs").read_text()))
    assert set(re.findall(r"tweetpulse_(\w+)", (ROOT / "deploy" / "alerts.yml").read_text())) <= defined
