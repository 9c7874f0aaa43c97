"""Every combination of the manifests, applied to a real API server that runs no pod."""

import json
import re
import ssl
import subprocess
import tomllib
import uuid
from contextlib import suppress

import httpx2
import pytest

import screenlens
from tests.support.certificates import issue_certificates
from tests.support.k8s_manifests import (
    COMBINATIONS,
    COMPONENTS,
    ROOT,
    build_manifests,
    filter_by_kind,
    get_pod_templates,
)
from tests.support.processes import find_free_port, run_process, wait_until

_OPERATOR_KINDS = ("PodMonitor", "PrometheusRule")


def pluralise_kind(kind):
    return re.sub("ys$", "ies", f"{kind.lower()}s")


def apply_resource(api, namespace, resource):
    group = "api" if resource["apiVersion"] == "v1" else "apis"
    namespace_path = f"/namespaces/{namespace}" * bool(namespace)
    plural, name = pluralise_kind(resource["kind"]), resource["metadata"]["name"]
    path = f"/{group}/{resource['apiVersion']}{namespace_path}/{plural}/{name}"
    options = {"fieldManager": "test", "fieldValidation": "Strict"}
    headers = {"Content-Type": "application/apply-patch+yaml"}
    return api.patch(path, params=options, content=json.dumps(resource), headers=headers)


def build_crd(kind):
    """Return a CRD that accepts any fields, in place of the Prometheus Operator's."""
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"{pluralise_kind(kind)}.monitoring.coreos.com"},
        "spec": {
            "group": "monitoring.coreos.com",
            "scope": "Namespaced",
            "names": {"kind": kind, "plural": pluralise_kind(kind)},
            "versions": [{"name": "v1", "served": True, "storage": True, "schema": schema}],
        },
    }


@pytest.fixture(scope="module")
def api(tmp_path_factory):
    directory, token, port = tmp_path_factory.mktemp("cluster"), uuid.uuid4().hex, find_free_port()
    ca, cert, key = issue_certificates(directory, "127.0.0.1")
    (directory / "tokens").write_text(f"{token},test,1,system:masters\n")
    clients, peers = (f"http://127.0.0.1:{find_free_port()}" for _ in range(2))
    etcd = f"""etcd --data-dir etcd --listen-client-urls {clients} --advertise-client-urls {clients}
        --listen-peer-urls {peers} --initial-advertise-peer-urls {peers}
        --initial-cluster default={peers}"""
    server = f"""kube-apiserver --etcd-servers {clients} --bind-address 127.0.0.1
        --advertise-address 127.0.0.1 --secure-port {port} --endpoint-reconciler-type none
        --tls-cert-file {cert.name} --tls-private-key-file {key.name} --token-auth-file tokens
        --service-account-key-file {key.name} --service-account-signing-key-file {key.name}
        --service-account-issuer https://127.0.0.1 --service-cluster-ip-range 10.0.0.0/24"""
    with (
        run_process(etcd.split(), directory / "etcd.log", cwd=directory),
        run_process(server.split(), directory / "api.log", cwd=directory) as process,
        httpx2.Client(
            base_url=f"https://127.0.0.1:{port}",
            headers={"Authorization": f"Bearer {token}"},
            verify=ssl.create_default_context(cafile=ca),
            trust_env=False,
            timeout=60,
        ) as client,
    ):

        def is_available(path):
            assert process.poll() is None, (directory / "api.log").read_text()[-2000:]
            with suppress(httpx2.TransportError):
                return client.get(path).is_success

        wait_until(lambda: is_available("/readyz"))
        for kind in _OPERATOR_KINDS:
            apply_resource(client, "", build_crd(kind)).raise_for_status()
            wait_until(
                lambda kind=kind: is_available(
                    f"/apis/monitoring.coreos.com/v1/{pluralise_kind(kind)}"
                )
            )
        yield client


@pytest.fixture
def namespace(api):
    """A new namespace that warns of any pod that violates the "restricted" security standard."""
    name, labels = f"test-{uuid.uuid4().hex}", {"pod-security.kubernetes.io/warn": "restricted"}
    resource = {
        "apiVersion": "v1",
        "kind": "Namespace",
        "metadata": {"name": name, "labels": labels},
    }
    apply_resource(api, "", resource).raise_for_status()
    return name


@pytest.mark.parametrize("components", COMBINATIONS, ids=lambda names: "+".join(names) or "base")
def test_api_server_accepts_the_manifests_without_warnings(api, namespace, tmp_path, components):
    objects = build_manifests(tmp_path / "overlay", components)
    for resource in objects:
        response = apply_resource(api, namespace, resource)
        assert (response.status_code, response.headers.get("warning")) == (201, None), response.text

    templates = get_pod_templates(objects)
    assert len(templates) == 5
    for template in templates.values():
        (container,) = template["spec"]["containers"]
        assert container["securityContext"]["readOnlyRootFilesystem"]
        assert container["image"].endswith(f":{screenlens.__version__}")
    for name, service in filter_by_kind(objects, "Service").items():
        assert service["spec"]["selector"] == templates[name]["metadata"]["labels"]
    for name, budget in filter_by_kind(objects, "PodDisruptionBudget").items():
        assert budget["spec"]["selector"]["matchLabels"] == templates[name]["metadata"]["labels"]
    scale_targets = [
        resource["spec"]["scaleTargetRef"]
        for resource in filter_by_kind(objects, "HorizontalPodAutoscaler").values()
    ]
    assert all(
        target["name"] in filter_by_kind(objects, target["kind"]) for target in scale_targets
    )
    indexer, uses_milvus = (
        filter_by_kind(objects, "StatefulSet")["screenlens-indexer"]["spec"],
        "milvus" in components,
    )
    assert any(target["name"] == "screenlens-indexer" for target in scale_targets) == uses_milvus
    assert (indexer.get("replicas"), "volumeClaimTemplates" in indexer) == (
        (None, False) if uses_milvus else (1, True)
    )


def test_api_server_rejects_a_misspelt_field_and_warns_of_root(api, namespace, tmp_path):
    detector = filter_by_kind(build_manifests(tmp_path / "overlay", COMPONENTS), "Deployment")[
        "screenlens-detector"
    ]
    assert not apply_resource(api, namespace, detector | {"spek": {}}).is_success
    detector["spec"]["template"]["spec"]["securityContext"] = {}
    assert "runAsNonRoot" in apply_resource(api, namespace, detector).headers["warning"]


def test_docker_context_has_every_file_that_an_install_reads(tmp_path):
    """Building an image needs a container engine, so this copies the build context instead."""
    included_paths = [
        line[1:] for line in (ROOT / ".dockerignore").read_text().split() if line[0] == "!"
    ]
    subprocess.run(["cp", "-r", *included_paths, tmp_path], cwd=ROOT, check=True)
    project = tomllib.loads((tmp_path / "pyproject.toml").read_text())
    required_paths = [
        project["project"]["readme"],
        *project["project"]["license-files"],
        "CMakeLists.txt",
    ]
    assert all(
        (tmp_path / path).exists()
        for path in required_paths + project["tool"]["scikit-build"]["wheel"]["packages"]
    )
    for file in (ROOT / "docker").iterdir():
        extras = re.search(r"/source\[(.*)\]", file.read_text())[1].split(",")
        assert set(extras) <= set(project["project"]["optional-dependencies"])
        assert f":{screenlens.__version__} ." in file.read_text()
