"""The installed versions, against those that this package declares. Nothing of theirs is imported."""

from __future__ import annotations

from importlib import metadata

from packaging.requirements import Requirement

from airflow_ol_ext import __version__
from airflow_ol_ext.doctor.findings import Reports, fault, ok


def check_versions() -> Reports:
    supported = [f"airflow-ol-ext {__version__}"]
    for requirement in _requirements():
        fix = f"Run: pip install '{requirement}'"
        try:
            version = metadata.version(requirement.name)
        except metadata.PackageNotFoundError:
            yield fault("versions", f"{requirement.name} is not installed.", fix)
            continue
        # A vendor's build, as 3.3.2+astro.1, and a release candidate count as their release.
        if not requirement.specifier.contains(version, prereleases=True):
            yield fault("versions", f"{requirement.name} {version} is not supported.", fix)
        elif "airflow" in requirement.name or requirement.name in ("openlineage-python", "sqlglot"):
            supported.append(f"{requirement.name} {version}")
    yield ok("versions", ", ".join(supported))


def _requirements() -> list[Requirement]:
    declared = map(Requirement, metadata.requires("airflow-ol-ext") or ())
    return [each for each in declared if not each.marker or each.marker.evaluate({"extra": ""})]
