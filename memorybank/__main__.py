"""Where `mb` and `python -m memorybank` start."""

import gc
import sys


def _run(arguments: list[str]) -> int:
    if arguments[:1] == ["hook"] and arguments[2:]:  # a host and an event, as against --help
        from memorybank.cli.hook_runner import run_hook

        run_hook(arguments[1:])
        return 0
    from memorybank.cli import main, output

    output.prepare_streams()
    return main.run(arguments)


def main() -> None:
    # A command is short and makes little garbage. Looking for some while importing, and again on the
    # way out, only slows it.
    gc.set_threshold(200_000)
    code = _run(sys.argv[1:])
    gc.freeze()
    sys.exit(code)


if __name__ == "__main__":
    main()
