"""`mb compress` without `--fit`: archive history alone, and say what is in the way if that is not enough."""

import functools
import shlex

from memorybank.errors import Finding
from memorybank.features.compress.budgeting import Fitter, Summarise, fit_together
from memorybank.features.compress.history import History, Policy, movable
from memorybank.features.compress.layout import lay_out
from memorybank.features.compress.summary import Count
from memorybank.features.compress.undated import holds_history
from memorybank.features.compress.workload import CompressRequest, Outcome, Workload

_MOST_BLAMED = 3


def _policy(work: Workload, path: str) -> Policy:
    file, request = work.bank.files[path], work.request
    undated = request.undated and bool(request.files or holds_history(path, file.role))
    is_old = False
    if file.date and not file.role:
        latest = max(other.date or "" for other in work.bank.live_files)
        is_old = file.date < min(latest, work.cutoff.isoformat() if work.cutoff else latest)
    return Policy(work.today, request.keep, work.cutoff, undated, is_old, work.memory.forgotten)


def fit_command(request: CompressRequest) -> str:
    """The command that meets the same budget."""
    budget = ["--budget", str(request.budget)] if request.budget else []
    return shlex.join(["mb", "compress", "--fit", *request.files, *budget])


def _in_the_way(history: History, fitter: Fitter, tokens: int, count: Count, *, undated: bool) -> str:
    """How much of a file must stay, and what most of that is."""
    lines, entries, floor = history.tree.lines, history.outline.entries, min(fitter.floor, tokens)
    movable_entries = (source.entry for source in (*history.archived, *fitter.movable))
    covered = history.gone.union(*(range(entry.start, entry.end) for entry in (*entries, *movable_entries)))
    standing = (entry for entry in entries if entry.is_standing and entry.start not in history.closed)
    other_text = count("".join(line for at, line in enumerate(lines) if at not in covered))
    notes = count("".join(line for entry in standing for line in lines[entry.start : entry.end]))
    size, cause = max(
        (other_text, "live state, headings and open tasks" if undated else "undated text"),
        (notes, "standing notes"),
        (floor - other_text - notes, "its newest entry, live state and open tasks"),
    )
    return f"{floor:,} of its {tokens:,} tokens must stay, {min(size, floor):,} of them {cause}."


def fit_history(work: Workload, summarise: Summarise | None) -> Outcome:
    """With no summariser the digests are empty, with room left for a model's summaries."""
    count, fitters = work.bank.count, {}
    policies = {path: _policy(work, path) for path in work.histories}
    for path, history in work.histories.items():
        layouts = functools.partial(lay_out, history, count=count)
        sources = movable(history, policies[path])
        fitters[path] = Fitter(sources, layouts, work.before[path], count, move_all=bool(work.cutoff))

    others = sum(size for path, size in work.before.items() if path not in fitters)
    budget = None if work.budget is None else work.budget - others
    fitted, done, total = {}, 0, sum(fitter.size for fitter in fitters.values())
    work.progress("Summarising", done, total)
    for path, result in fit_together(fitters, work.limits, budget, summarise):
        if result:
            fitted[path] = result
        done += fitters[path].size
        work.progress("Summarising", done, total)

    after = work.before | {path: result.tokens for path, result in fitted.items()}
    warnings = []
    for path in [path for path in work.over(after) if path in fitters][:_MOST_BLAMED]:
        message = _in_the_way(
            work.histories[path], fitters[path], after[path], count, undated=policies[path].undated
        )
        fix = f"{fit_command(work.request)}, which thins that too; or raise the budget in .mb/config.toml"
        warnings.append(Finding("over-budget", path, 1, message, fix))
    return Outcome(fitted, [], warnings)
