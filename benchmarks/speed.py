"""CPU time and memory of whole commands: beside other tools, and as the bank grows. Linux or macOS.

    python benchmarks/speed.py [--peers BIN] [--sizes 0.1 1 10] [--hooks]

BIN is a folder that has `jrnl` and `pjm` (pip install jrnl projectmem, in an environment of their own).
Times are multiples of `python -c "import typer"`, run in turn with each command.
"""

import argparse
import datetime
import itertools
import json
import os
import random
import statistics
import string
import subprocess
import sys
import sysconfig
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path

MB = str(Path(sysconfig.get_path("scripts"), "mb"))
FLOOR = [sys.executable, "-c", "import typer"]
FILES = ("activeContext", "progress", "changelog", "decisionLog", "systemPatterns", "techContext")
THINGS = ["cache", "queue", "parser", "index", "worker", "token", "session", "schema", "shard", "ledger"]
SENTENCES = (
    "Moved the {0} behind the {1} because the {2} timed out after {3} seconds.",
    "Added {3} tests for the {0}, renamed `{1}_{2}` and tidied the imports.",
    "The {0} must never call the {1} while the {2} holds lock {3}.",
    "Updated the docs for the {0} and the {1}, and bumped the {2} to version {3}.",
)
ROUNDS = 7
"""Of the everyday commands, whose median is given."""
serial = itertools.count()


def make_bank(root: Path, megabytes: float, *, dated: bool = True) -> None:
    """Six files of dated entries, or else of reference text, in a git repository, the same for each run."""
    chance = random.Random(0)
    (root / "memory-bank").mkdir()
    for name in FILES:
        parts, size = [f"# {name}\n\n## {'Recent Changes' if dated else 'Design'}\n\n"], 0
        while size < megabytes * 1e6 / len(FILES):
            day = datetime.date(2005, 1, 1) + datetime.timedelta(days=len(parts))
            forms = chance.choices(SENTENCES, k=6)
            body = "".join(f"- {f.format(*chance.sample(THINGS, 3), chance.randrange(999))}\n" for f in forms)
            title = f"The {chance.choice(THINGS)}, part {len(parts)}"
            parts.append(f"### {day} - {title}\n\n{body}\n" if dated else f"### {title}\n\n{body}\n")
            size += len(parts[-1])
        (root / "memory-bank" / f"{name}.md").write_text("".join(parts), encoding="utf-8")
    identity = ("-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.invalid")
    for args in (("init",), ("add", "."), (*identity, "commit", "-m", "Start")):
        measure(root, ["git", *args])


def measure(root: Path, command: Sequence[str], stdin: str = "") -> tuple[float, float]:
    """CPU seconds and peak megabytes. The command's home folder is a scratch one."""
    env = {name: value for name, value in os.environ.items() if not name.startswith(("XDG_", "MB_"))}
    quiet = dict.fromkeys(("stdout", "stderr"), subprocess.DEVNULL)
    env["HOME"] = str(root / ".git")
    process = subprocess.Popen(command, cwd=root, env=env, stdin=subprocess.PIPE, **quiet)
    with process.stdin as pipe:
        pipe.write(stdin.encode())
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        sys.exit(f"{' '.join(command)} exited {process.returncode}")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


def ratio(root: Path, command: Sequence[str], stdin: str = "") -> tuple[float, float]:
    seconds, memory = measure(root, command, stdin)
    return seconds / statistics.median(measure(root, FLOOR)[0] for _ in range(3)), memory


def update() -> list[str]:
    """Each has a word of its own, so that no cache has seen its lines."""
    word = "".join(random.Random(next(serial)).choices(string.ascii_lowercase, k=7))
    return [MB, "update", f"Tuned the {word} retry", "-m", f"It backs off to five seconds for {word}."]


def appends(peers: Path | None) -> None:
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder)
        make_bank(root, 0.1)
        measure(root, [MB, "status"])
        tools: dict[str, Callable[[], list[str]]] = {"mb update": update}
        if peers:
            journal, config = root / "journal.txt", root / "jrnl.yaml"
            journal.write_text(
                "".join(f"[2020-01-01 09:00] Entry {n}.\n{'Words. ' * 60}\n\n" for n in range(220))
            )
            config.write_text(f"journals:\n  default: {journal}\ntimeformat: '%Y-%m-%d %H:%M'\n")
            measure(root, [str(peers / "pjm"), "init"])
            tools["jrnl"] = lambda: [
                str(peers / "jrnl"),
                "--config-file",
                str(config),
                f"Tuned {next(serial)}.",
            ]
            tools["pjm note"] = lambda: [str(peers / "pjm"), "note", f"Tuned the retry {next(serial)}."]
        rounds = [{name: ratio(root, command())[0] for name, command in tools.items()} for _ in range(10)]
    print("| One append | Time |\n|---|---|")
    for name in tools:
        print(f"| `{name}` | {statistics.median(times[name] for times in rounds[1:]):.1f} |")


def keeping_it_true(megabytes: float) -> dict[str, tuple[float, float]]:
    """On a bank of its own, so that no write changes what the other rows measure."""
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder)
        make_bank(root, megabytes)
        results = {
            "`review`, first run": ratio(root, [MB, "review"]),
            "`review`": ratio(root, [MB, "review"]),
        }
        measure(root, [MB, "status"])
        listed = subprocess.run(
            [MB, "log", "activeContext", "--json"], cwd=root, capture_output=True, check=True
        )
        first, second, *_ = (entry["id"] for entry in json.loads(listed.stdout)["entries"])
        steps = {
            "`update`, for comparison": update(),
            "`edit`": [MB, "edit", first, "-m", "It backs off to ten seconds."],
            "`close`": [MB, "close", second],
            "`diff`": [MB, "diff"],
            "`undo`": [MB, "undo"],
        }
        return results | {name: ratio(root, command) for name, command in steps.items()}


def distilling(megabytes: float) -> dict[str, tuple[float, float]]:
    """The draft stands in for a model's: some of each file's statements, none of them word for word."""
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder)
        make_bank(root, megabytes)
        measure(root, [MB, "status"])
        results = {"`distill`": ratio(root, [MB, "distill"])}
        for file in (root / ".mb/draft").iterdir():
            said = [line for line in file.read_text(encoding="utf-8").splitlines() if line.startswith("- ")]
            statements = "".join(f"- In short: {line[2].lower()}{line[3:]}\n" for line in said[:40])
            file.write_text(f"# {file.stem}\n\n{statements}", encoding="utf-8")
        for flag in ("--check", "--apply"):
            results[f"`distill {flag}`"] = ratio(root, [MB, "distill", flag])
        return results | {
            "`status` after that": ratio(root, [MB, "status"]),
            "and again": ratio(root, [MB, "status"]),
        }


def at_size(megabytes: float) -> dict[str, tuple[float, float]]:
    search = [MB, "search", "why did the ledger time out"]
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder)
        make_bank(root, megabytes)
        reads = {"`status`": [MB, "status"], "`context`": [MB, "context"], "`search`": search}
        results = {f"{name}, first run": ratio(root, command) for name, command in reads.items()}
        rounds = []
        for _ in range(ROUNDS):
            after = {f"{name} after it": command for name, command in reads.items()}
            steps = {**reads, "`update`": update(), **after}
            rounds.append({name: ratio(root, command) for name, command in steps.items()})
        for name in rounds[0]:
            times, memories = zip(*(each[name] for each in rounds), strict=True)
            results[name] = statistics.median(times), max(memories)
        for command in (["compress"], ["restore"], ["compress", "--fit"]):
            results[f"`{' '.join(command)}`"] = ratio(root, [MB, *command])
    results |= distilling(megabytes) | keeping_it_true(megabytes)
    with tempfile.TemporaryDirectory() as folder:
        make_bank(Path(folder), megabytes, dated=False)
        measure(Path(folder), [MB, "status"])
        results["`compress --fit`, no dates"] = ratio(Path(folder), [MB, "compress", "--fit"])
    return results


def add_history(root: Path, commits: int) -> None:
    """So many more commits, one in ten with notes."""
    stream = []
    for n in range(commits):
        notes = f"\n## Context (AI-Developer Memory)\n- Decision: Shard {n} takes the {THINGS[n % 7]}\n"
        message = f"Change {n}\n{notes * (n % 10 == 0)}"
        stream += [
            f"commit refs/heads/long\ncommitter Benchmark <benchmark@example.invalid> {1.6e9 + n:.0f} +0000",
            f"data {len(message)}\n{message}" + "from HEAD\n" * (not n),
        ]
    subprocess.run(["git", "fast-import", "--quiet"], cwd=root, input="\n".join(stream).encode(), check=True)
    measure(root, ["git", "checkout", "long"])


def histories() -> None:
    with tempfile.TemporaryDirectory() as short, tempfile.TemporaryDirectory() as long:
        for folder, commits in ((short, 100), (long, 10_000)):
            make_bank(Path(folder), 0.1)
            add_history(Path(folder), commits)
        rounds = [[measure(Path(folder), [MB, "context"])[0] for folder in (short, long)] for _ in range(16)]
    growth = statistics.median(many / few for few, many in rounds[1:])
    print(f"\nA repeated `context` on 10,000 commits takes {growth:.2f} times as long as on 100.")


def hooks() -> None:
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder)
        make_bank(root, 0.1)
        for name in ("noted.py", "plain.py"):
            (root / name).write_text("def handle_request(): ...\n", encoding="utf-8")
        measure(root, [MB, "update", "--gotcha", "It is imported twice", "--files", "noted.py"])
        log = root / "memory-bank/progress.md"
        text = log.read_text(encoding="utf-8")

        def write(content: str) -> tuple[str, str, dict[str, str]]:
            return "before-tool", "Write", {"file_path": str(log), "content": content}

        calls = {
            "start: gives the bank": ("start", "", {}),
            "a shell command: silent": ("after-tool", "Bash", {"command": "make test"}),
            "a read, no notes: silent": ("after-tool", "Read", {"file_path": "plain.py"}),
            "an edit of code, no notes: silent": (
                "before-tool",
                "Write",
                {"file_path": "a.py", "content": ""},
            ),
            "an addition to the bank: silent": write(text + "More.\n"),
            "a rewording in the bank: silent": write(text.replace("timed out", "gave up", 1)),
            "stop: silent": ("stop", "", {}),
            "a read: gives notes": ("after-tool", "Read", {"file_path": "noted.py"}),
            "half a file dropped: refuses": write(text[: len(text) // 2]),
        }
        times: dict[str, list[float]] = {name: [] for name in calls}
        for conversation in range(6):
            for name, (event, tool, arguments) in calls.items():
                payload = {"session_id": f"c{conversation}", "tool_name": tool, "tool_input": arguments}
                times[name].append(ratio(root, [MB, "hook", "claude", event], json.dumps(payload))[0])
    print("\n| Hook | First | Then |\n|---|---|---|")
    for name, (first, *later) in times.items():
        print(f"| {name} | {first:.1f} | {statistics.median(later):.2f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--peers", type=Path, metavar="BIN")
    parser.add_argument("--sizes", type=float, nargs="*", default=[0.1, 1, 10], help="in megabytes")
    parser.add_argument("--hooks", action="store_true", help="measure only the agents' hooks")
    args = parser.parse_args()
    if args.hooks:
        hooks()
        return
    appends(args.peers and args.peers.resolve())
    histories()
    if results := [at_size(size) for size in args.sizes]:
        print(f"\n| Time, peak memory | {' | '.join(f'{size:g} MB' for size in args.sizes)} |")
        print("|---" * (len(results) + 1) + "|")
        for name in results[0]:
            print(f"| {name} | {' | '.join(f'{r[name][0]:.1f}, {r[name][1]:.0f} MB' for r in results)} |")


if __name__ == "__main__":
    main()
