"""The five services, started with the commands and environment of the manifests.

Each pod is simulated by a loopback address, and its mounts by a directory.
"""

import base64
import json
import os
import random
import re
import subprocess
import sys
from contextlib import ExitStack, suppress
from types import SimpleNamespace

import grpc
import httpx2
import pytest
import yaml
from grpc_health.v1 import health_pb2, health_pb2_grpc

from screenlens import Client, Credentials, Unauthenticated, Unavailable
from screenlens_services.app.factory import create_remote_gateway
from screenlens_services.serving.keys import create_key
from tests.support.certificates import issue_certificates
from tests.support.k8s_manifests import build_manifests, filter_by_kind, get_pod_templates
from tests.support.processes import find_free_port, run_process, wait_until


def start_pod(stack, name, template, hosts, root, secrets):
    (container,) = template["spec"]["containers"]
    mounts = "|".join(mount["mountPath"] for mount in container["volumeMounts"])

    def localise(text):
        text = re.sub(rf"(^|=)({mounts})", rf"\1{root}\2", text).replace("0.0.0.0", hosts[name])
        return re.sub(r"screenlens-\w+(?=:)", lambda match: hosts[match[0]], text)

    variables = {}
    for variable in container.get("env", []):
        secret = variable.get("valueFrom", {}).get("secretKeyRef")
        value = (
            secrets[secret["name"]].get(secret["key"]) if secret else localise(variable["value"])
        )
        variables |= {variable["name"]: value} if value else {}
    arguments = [localise(argument) for argument in container["command"] + container["args"]]
    arguments = [
        re.sub(r"\$\((\w+)\)", lambda match: variables[match[1]], argument)
        for argument in arguments
    ]
    # As in a pod, whose root file system is read-only, the home directory is not writable.
    environment = os.environ | variables | {"HOME": "/proc/none"}
    process = stack.enter_context(
        run_process([sys.executable, "-m", *arguments], root / name, env=environment)
    )

    def is_ready():
        assert process.poll() is None, (root / name).read_text()
        address = f"{hosts[name]}:{container['readinessProbe']['grpc']['port']}"
        with grpc.insecure_channel(address) as channel, suppress(grpc.RpcError):
            response = health_pb2_grpc.HealthStub(channel).Check(
                health_pb2.HealthCheckRequest(), timeout=5
            )
            return response.status == response.SERVING

    return process, is_ready


@pytest.fixture(scope="module")
def cluster(tmp_path_factory, gallery):
    root = tmp_path_factory.mktemp("pods")
    objects = build_manifests(root / "overlay", ["monitoring"])
    templates, network = (
        get_pod_templates(objects),
        f"127.{random.randrange(1, 250)}.{random.randrange(250)}",
    )
    hosts = {name: f"{network}.{number}" for number, name in enumerate(templates, 1)}
    spare = {f"indexer-{number}": f"{network}.{number}" for number in (8, 9)}
    ca, _, _ = issue_certificates(root / "etc/screenlens/tls", *hosts.values(), *spare.values())
    (keys := root / "etc/screenlens/keys").mkdir()
    key = create_key(keys / "keys.txt", "test", "write", 100)
    with ExitStack() as stack:
        started = {name: start_pod(stack, name, templates[name], hosts, root, {}) for name in hosts}
        for _, is_ready in started.values():
            wait_until(is_ready)
        address = f"{hosts['screenlens-gateway']}:50051"
        client = stack.enter_context(Client(address, credentials=Credentials(key, ca)))
        client.index([gallery / "menu-0.png", gallery / "photos-0.png"])
        yield SimpleNamespace(**locals())


def test_gateway_serves_every_part_and_cannot_be_bypassed(cluster, gallery):
    responses = list(cluster.client.analyze(gallery / "menu-1.png"))
    assert [response.error for response in responses] == [""] * 6
    with pytest.raises(Unauthenticated):
        Client(cluster.address, credentials=Credentials(ca=cluster.ca)).describe()
    indexer = f"{cluster.hosts['screenlens-indexer']}:50051"
    with pytest.raises(Unavailable):
        Client(indexer, credentials=Credentials(cluster.key, cluster.ca)).describe()

    def read_request_ids(name, message):
        lines = map(json.loads, (cluster.root / f"screenlens-{name}").read_text().splitlines())
        return {line["request_id"] for line in lines if line["message"].endswith(message)}

    assert read_request_ids("generator", "BuildTree") & read_request_ids("gateway", "Analyze")


def test_grpcurl_searches_by_reflection_alone(cluster, gallery):
    request = {"image": base64.b64encode((gallery / "menu-1.png").read_bytes()).decode(), "k": 1}
    options = ["-cacert", cluster.ca, "-H", f"authorization: Bearer {cluster.key}", "-d", "@"]
    command = ["grpcurl", *options, cluster.address, "screenlens.v1.GatewayService/Search"]
    (hit,) = json.loads(subprocess.check_output(command, input=json.dumps(request), text=True))[
        "hits"
    ]
    assert hit["source"] == str(gallery / "menu-0.png")


def test_prometheus_has_data_for_every_panel_and_every_alerts_metrics(cluster, gallery, tmp_path):
    (rules,), port = filter_by_kind(cluster.objects, "PrometheusRule").values(), find_free_port()
    targets = [
        {"targets": [f"{host}:9090"], "labels": {"component": name.removeprefix("screenlens-")}}
        for name, host in cluster.hosts.items()
    ]
    scraping = [{"job_name": "screenlens", "scrape_interval": "1s", "static_configs": targets}]
    (tmp_path / "rules.yml").write_text(yaml.safe_dump(rules["spec"]))
    (tmp_path / "prometheus.yml").write_text(
        yaml.safe_dump({"rule_files": ["rules.yml"], "scrape_configs": scraping})
    )
    (dashboard,) = filter_by_kind(cluster.objects, "ConfigMap").values()
    panels = json.loads(dashboard["data"]["screenlens.json"])["panels"]
    queries = [target["expr"] for panel in panels for target in panel["targets"]]
    alerts = [rule["expr"] for group in rules["spec"]["groups"] for rule in group["rules"]]
    queries += sorted(set(re.findall(r"screenlens_\w+", " ".join(alerts))))
    cluster.client.search(gallery / "menu-1.png")
    assert cluster.client.index(b"junk" * 9)[0].error
    with pytest.raises(Unauthenticated):
        Client(cluster.address, credentials=Credentials(ca=cluster.ca)).describe()

    command = ["prometheus", f"--web.listen-address=127.0.0.1:{port}"]
    with (
        run_process(command, tmp_path / "log", cwd=tmp_path) as process,
        httpx2.Client(base_url=f"http://127.0.0.1:{port}/api/v1", trust_env=False) as api,
    ):

        def run_query(query):
            assert process.poll() is None, (tmp_path / "log").read_text()
            with suppress(httpx2.TransportError):
                response = api.get("/query", params={"query": query})
                return response.status_code != 503 and response.json()["data"]["result"]

        for query in queries:
            wait_until(lambda query=query: run_query(query), 60)
        wait_until(lambda: len(run_query("screenlens_ready == 1")) == 5)
        assert run_query("max(screenlens_library_screens)")[0]["value"][1] == "2"
        assert len(api.get("/rules").json()["data"]["groups"][0]["rules"]) == len(alerts)
        assert not run_query(alerts[0])
        perception, _ = cluster.started["screenlens-perception"]
        perception.terminate()
        assert perception.wait(30) == 0
        (alert,) = wait_until(lambda: run_query(alerts[0]))
        assert alert["metric"] == {"component": "perception"}


def test_killed_indexer_replica_loses_no_screen_with_milvus(
    cluster, location, serve, gallery, tmp_path
):
    template = get_pod_templates(build_manifests(tmp_path / "overlay", ["milvus"]))[
        "screenlens-indexer"
    ]
    secrets, tls = {"screenlens-milvus": {"library": location}}, cluster.ca.parent
    with ExitStack() as stack:
        started = [
            start_pod(stack, name, template, cluster.spare, cluster.root, secrets)
            for name in cluster.spare
        ]
        for _, is_ready in started:
            wait_until(is_ready)
        detector = f"{cluster.hosts['screenlens-detector']}:50051"
        indexers = ",".join(f"{host}:50051" for host in cluster.spare.values())
        credentials = Credentials(None, cluster.ca, tls / "tls.crt", tls / "tls.key")
        with Client(
            serve(
                create_remote_gateway(detector, indexers, detector, detector, credentials)
            ).address
        ) as client:
            for number, path in enumerate(sorted(gallery.iterdir())[::4]):
                (added,) = client.index(path)
                if number == 2:
                    started[0][0].kill()
                assert client.search(path, k=1)[0].id == added.id
            assert client.describe().screens == 4
