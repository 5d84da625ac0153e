"""Set up `.venv` if need be, then run one job in it. Needs only Python 3.11+ and git.

python .ci/dev.py tour          run the main job on a copy of the example
python .ci/dev.py test [ARGS]   run the tests; ARGS go to pytest
python .ci/dev.py lint          run ruff on all code, and mypy on the package
python .ci/dev.py install       only install what the tests need
"""

import hashlib
import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
VENV = ROOT / ".venv"
BIN = VENV / ("Scripts" if os.name == "nt" else "bin")

JOBS = {
    "tour": [["examples/tour.py"]],
    "test": [["-m", "pytest", "-n", "auto", "--dist", "worksteal"]],
    "lint": [["-m", "ruff", "check", "."], ["-m", "ruff", "format", "--check", "."], ["-m", "mypy"]],
    "install": [],
}


def python(*args: str) -> None:
    env = {**os.environ, "PATH": f"{BIN}{os.pathsep}{os.environ.get('PATH', '')}"}
    env.pop("PYTHONDONTWRITEBYTECODE", None)  # the libraries are compiled as they are used, and few parts are
    if code := subprocess.run([BIN / "python", *args], cwd=ROOT, env=env, check=False).returncode:
        sys.exit(code)


def set_up(extras: str) -> None:
    """Install the checkout, unless that was done for this same pyproject.toml."""
    wanted = hashlib.sha256((ROOT / "pyproject.toml").read_bytes() + extras.encode()).hexdigest()
    stamp = VENV / f"installed-{wanted[:12]}"
    if not stamp.exists():
        print(f"Installing into {VENV} ...", flush=True)
        venv.create(VENV, with_pip=True, symlinks=os.name != "nt")
        pip_install = ("-m", "pip", "install", "--quiet", "--disable-pip-version-check")
        if extras:
            python(*pip_install, "pip>=26")  # an older one is slow to choose among so many packages
        python(*pip_install, "--no-compile", "--editable", f".{extras}")
        stamp.touch()
    python("-m", "compileall", "-q", "memorybank")


def main() -> None:
    job, *rest = sys.argv[1:] or [""]
    if job not in JOBS:
        sys.exit(__doc__)
    set_up("" if job == "tour" else "[dev,mcp,semantic]")
    for args in JOBS[job]:
        python(*args, *rest)


if __name__ == "__main__":
    main()
