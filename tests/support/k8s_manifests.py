"""Builds the Kubernetes manifests with kustomize, for any combination of components."""

import itertools
import subprocess
from pathlib import Path

import yaml

ROOT = Path(__file__).parents[2]
COMPONENTS = sorted(path.name for path in (ROOT / "k8s/components").iterdir())
COMBINATIONS = [
    components
    for count in range(len(COMPONENTS) + 1)
    for components in itertools.combinations(COMPONENTS, count)
]


def build_manifests(directory, components):
    """Return the objects of an overlay, written to `directory`, of the base and `components`."""
    directory.mkdir()
    (directory / "k8s").symlink_to(ROOT / "k8s")
    overlay = {
        "resources": ["k8s/base"],
        "components": [f"k8s/components/{name}" for name in components],
    }
    (directory / "kustomization.yaml").write_text(yaml.safe_dump(overlay))
    return list(yaml.safe_load_all(subprocess.check_output(["kustomize", "build", directory])))


def filter_by_kind(objects, *kinds):
    """Return the objects whose kind is one of `kinds`, by name."""
    return {
        resource["metadata"]["name"]: resource for resource in objects if resource["kind"] in kinds
    }


def get_pod_templates(objects):
    """Return the pod template of each workload, by name."""
    workloads = filter_by_kind(objects, "Deployment", "StatefulSet")
    return {name: workload["spec"]["template"] for name, workload in workloads.items()}
