"""Create TLS certificates for tests, signed by a temporary certificate authority."""

import subprocess


def _run_openssl(directory, name, *options):
    key = ["-newkey", "rsa:2048", "-nodes", "-keyout", f"{name}.key"]
    command = ["openssl", "req", "-x509", *key, "-subj", f"/CN={name}", "-out", f"{name}.crt"]
    subprocess.run([*command, *options], cwd=directory, check=True, capture_output=True)


def issue_certificates(directory, *hosts):
    """Write ca.crt, tls.crt and tls.key, as in a Kubernetes secret, and return the paths."""
    directory.mkdir(parents=True, exist_ok=True)
    names = ",".join(f"{'IP' if host[0].isdigit() else 'DNS'}:{host}" for host in hosts)
    _run_openssl(directory, "ca")
    extensions = ["-addext", f"subjectAltName={names}", "-addext", "basicConstraints=CA:FALSE"]
    _run_openssl(directory, "tls", "-CA", "ca.crt", "-CAkey", "ca.key", *extensions)
    return directory / "ca.crt", directory / "tls.crt", directory / "tls.key"
