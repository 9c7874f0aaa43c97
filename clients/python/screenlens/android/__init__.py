"""Scans, labels and audits the sources of Android projects, in the client process."""
