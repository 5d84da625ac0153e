import functools
import gc
import os
import sysconfig
import tempfile
from pathlib import Path

import pytest
import typer.main
from hypothesis import HealthCheck, settings

from tests.support import Project

_SETTINGS = (
    "EDITOR",
    "VISUAL",
    "FORCE_COLOR",
    "NO_COLOR",
    "PAGER",
    "CLINE_ACTIVE",
    "CURSOR_AGENT",
    "GEMINI_CLI",
)
_PATIENT = {"deadline": None, "database": None, "suppress_health_check": list(HealthCheck)}
settings.register_profile("seeded", derandomize=True, max_examples=50, **_PATIENT)
settings.register_profile("long", derandomize=False, max_examples=5000, **_PATIENT)
settings.load_profile(os.environ.get("HYPOTHESIS_PROFILE", "seeded"))


def pytest_configure():
    """Look for garbage as seldom as `mb` itself does."""
    gc.set_threshold(200_000)


def pytest_runtest_setup():
    """Put what has lasted so far out of the collector's sight, or each full collection would get slower."""
    gc.collect()
    gc.freeze()


@pytest.fixture(autouse=True, scope="session")
def quick_commands():
    """Spare the thousands of commands run in this process some costs. One that is spawned pays them."""
    with pytest.MonkeyPatch.context() as patch:
        # Only a power cut could show that the disk was not waited for. A bad descriptor still fails.
        patch.setattr(os, "fsync", os.fstat)
        # Typer reads a command's signature several times in each run.
        read_once = functools.cache(typer.main.get_params_from_function)
        patch.setattr(typer.main, "get_params_from_function", read_once)
        yield


@pytest.fixture(scope="session")
def homes(tmp_path_factory):
    """In a folder of their own, since pytest lists all that it has made each time that it makes one more."""
    return tmp_path_factory.mktemp("homes")


@pytest.fixture(autouse=True)
def own_home(homes, monkeypatch):
    """Keep the user's settings out of the tests, and the tests out of the user's folders."""
    home = Path(tempfile.mkdtemp(prefix="home", dir=homes))
    for name in list(os.environ):
        if (
            name.startswith(("MB_", "GIT_", "XDG_", "CLAUDE", "CLINE_", "CODEX_", "GEMINI_", "COPILOT_"))
            or name in _SETTINGS
        ):
            monkeypatch.delenv(name)
    for name in ("HOME", "USERPROFILE", "LOCALAPPDATA", "APPDATA"):
        monkeypatch.setenv(name, str(home))
    for role in ("AUTHOR", "COMMITTER"):
        monkeypatch.setenv(f"GIT_{role}_NAME", "Test")
        monkeypatch.setenv(f"GIT_{role}_EMAIL", "test@example.invalid")
    monkeypatch.setenv("MB_ORG_DIR", str(home / "organisation"))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.setenv("PATH", sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"])
    return home


@pytest.fixture
def project(tmp_path):
    """An empty folder."""
    return Project(tmp_path / "project")


@pytest.fixture
def repo(project):
    """An empty git repository."""
    project.git("init", "--quiet", "--initial-branch", "main")
    return project
