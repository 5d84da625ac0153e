"""`mb edit`: replace one block, one section's body, or one exact piece of text."""

import datetime
import re
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from memorybank.archive.contents import How
from memorybank.archive.expansion import expand
from memorybank.bank.bank import Bank
from memorybank.bank.files import Change, refuse_long_entry
from memorybank.bank.workspace import Workspace
from memorybank.bank.writer import Deed, write
from memorybank.errors import Finding, MbError
from memorybank.features.edit.locating import Exchange, occurrences, old_words, only_occurrence, section_named
from memorybank.features.edit.revision import Revision
from memorybank.markdown.blocks import Block, Kind
from memorybank.markdown.dates import after_date
from memorybank.markdown.digests import escape_markers
from memorybank.markdown.lines import BULLET, ending, heading_level, split_box, split_lines, with_line_end
from memorybank.markdown.notes import read_note, split_suffixes
from memorybank.markdown.outlining import read_outline
from memorybank.markdown.passages import own_words
from memorybank.markdown.splice import as_body
from memorybank.markdown.tree import Tree, fragment_tree
from memorybank.memory.health import overflow
from memorybank.memory.lookup import Unfolded, end_of
from memorybank.memory.memory import Memory, looks_like_id
from memorybank.memory.related import Related, left_to_judge, subject_of
from memorybank.memory.replacements import Replacement, Why, replacements_between
from memorybank.words.patterns import regex
from memorybank.words.secrets import REDACTED, redact, refuse_secrets
from memorybank.words.terms import normal_words

# Fit new text to the block that it replaces.
#
# Text that has the block's own marks replaces the block whole. Bare words keep them:
#
#     ## Stack                                       the heading stays, and the words are its body
#     - [ ] Renew it                                 the bullet, the box and the nested items stay
#     - 2025/03/17 - Decision: RSA (by: cline)       the date, the category and the author stay too

_INDENT = regex(r"[ \t>]*")


class Worded(NamedTuple):
    """The lines to replace, and the text for them, with LF line ends."""

    start: int
    end: int
    text: str


def _as_lines(worded: Worded, old_lines: Sequence[str], line_end: str) -> Worded:
    """With the file's line ends. A file that ends without one still does."""
    text = with_line_end(worded.text, line_end)
    if worded.end == len(old_lines) and old_lines and not ending(old_lines[-1]):
        text = text.removesuffix(line_end)
        if worded.start == worded.end:
            return Worded(worded.start - 1, worded.end, old_lines[-1] + line_end + text)
    return worded._replace(text=text)


def _indented(text: str, indent: str) -> str:
    return textwrap.indent(textwrap.dedent(text), indent)


def _opens_with_title(text: str, title: str) -> bool:
    return heading_level(text) > 0 and normal_words(split_lines(text)[0].lstrip("#")) == normal_words(title)


def _section_body(tree: Tree, block: Block, text: str) -> Worded:
    body, end = as_body(text, block.level) + "\n", end_of(block, tree)
    if block.children and block.children[0].start < end:
        return Worded(block.children[0].start, end, body)
    is_text_next = block.own_end < len(tree.lines) and bool(tree.lines[block.own_end].strip())
    return Worded(block.own_end, block.own_end, "\n" + body + ("\n" if is_text_next else ""))


def _with_dateline(old: str, new: str) -> str:
    """The new words with the date, category and suffixes of the old ones, unless they have their own."""
    if after_date(new) != new:
        return new
    title = after_date(old)
    date = old.removesuffix(title) if old.endswith(title) else ""
    old_note = read_note(title)
    label = f"{old_note.category}: " if old_note and not read_note(new) else ""
    suffixes = split_suffixes(title)[1].render() if split_suffixes(new)[0] == new else ""
    return f"{date}{label}{new}{suffixes}"


def _own_words(tree: Tree, block: Block, text: str) -> Worded:
    first = tree.lines[block.start].rstrip()
    marks = (BULLET if block.kind is Kind.ITEM else _INDENT).match(first)
    opening = marks[0] if marks else ""
    if block.kind is Kind.ITEM:
        opening = opening if opening[-1:].isspace() else f"{opening} "
    old = first[len(opening) :]
    box, old_words = split_box(old)
    kept_box = old.removesuffix(old_words) if box and not split_box(text)[0] else ""
    head, _, rest = text.strip().partition("\n")
    if block.entry:
        head = _with_dateline(old_words, head)
    hanging = re.sub(r"[^\s>]", " ", opening)
    return Worded(
        block.start,
        block.own_end,
        f"{opening}{kept_box}{head}\n" + textwrap.indent(rest and f"{rest}\n", hanging),
    )


def _worded(tree: Tree, block: Block, text: str) -> Worded:
    """What `mb edit ID -m TEXT` replaces, and with what."""
    text = with_line_end(text).strip("\n").rstrip() + "\n"
    kinds = [each.kind for each in fragment_tree(text).blocks]
    if block.kind is Kind.SECTION:
        brings_heading = heading_level(text) == block.level or _opens_with_title(text, own_words(tree, block))
        return (
            Worded(block.start, end_of(block, tree), text)
            if brings_heading
            else _section_body(tree, block, text)
        )
    if (
        block.kind is Kind.ROW
        and not text.lstrip().startswith("|")
        and tree.lines[block.start].startswith("|")
    ):
        text = f"| {text.strip()} |\n"
    is_bare_for_item = block.kind is Kind.ITEM and kinds[:1] != [Kind.ITEM]
    if is_bare_for_item or (block.kind is Kind.PARAGRAPH and kinds == [Kind.PARAGRAPH] and text[0] != ">"):
        return _own_words(tree, block, text)
    first = tree.lines[block.start]
    return Worded(
        block.start, end_of(block, tree), _indented(text, first[: len(first) - len(first.lstrip(" \t"))])
    )


def _new_section(tree: Tree, title: str, text: str) -> Worded:
    """At the end of the file, under a heading high enough not to be taken into the last entry."""
    level = min([2, *(entry.level for entry in tree.outline.entries if entry.level)])
    if _opens_with_title(text, title):
        text = text.partition("\n")[2]
    gap = "\n" if tree.lines and tree.lines[-1].strip() else ""
    closer = f"{tree.outline.closer}\n" if tree.outline.closer else ""
    end = len(tree.lines)
    return Worded(end, end, f"{closer}{gap}{'#' * level} {title}\n\n{as_body(text, level)}\n")


# `mb edit`: replace one block, one section's body, or one exact piece of text.

_ID_IN_MARGIN = regex(r"^([0-9a-f]{8})  ", re.MULTILINE)


@dataclass(frozen=True)
class EditRequest:
    target: str
    """An id, or a file's role or path."""
    text: str | None = None
    section: str | None = None
    old: str | None = None
    new: str | None = None
    reason: str = ""
    by: str | None = None
    allow_secret: bool = False
    may_replace_file: bool = False
    """Whether `text` came from a file or an editor, and so may stand for a whole file."""
    as_read: str | None = None
    """What `present_text` gave, if the edit is to be refused once that has changed."""


@dataclass(frozen=True)
class EditReport:
    id: str | None
    """The id that the edited block has now. None where no block is left, or nothing has changed."""
    file: str
    line: int
    changed: bool
    replaced: list[str]
    """The ids of what went to the archive."""
    warnings: list[Finding]
    diff: str | None = None
    related: list[Related] = field(default_factory=list)
    """Other statements on the subject of the old text, which may need the same change."""


class _Scope(NamedTuple):
    """What a request names: a block, or with none the file, or a section that it lacks."""

    unfolded: Unfolded
    block: Block | None

    @property
    def lines(self) -> range:
        if not self.block:
            return range(len(self.unfolded.lines))
        return range(self.block.start, end_of(self.block, self.unfolded.tree))


def _check(request: EditRequest) -> None:
    if (request.old is None) != (request.new is None):
        raise MbError("--old and --new go together.", "Pass both. To delete the text, pass --new ''.")
    if (request.text is None) == (request.old is None):
        raise MbError("Say what to write, in one way.", "Pass -m TEXT, -F FILE, or --old TEXT --new TEXT.")
    if request.old == "":
        raise MbError("--old is empty.", "Pass the exact text to replace.")
    if request.text is not None and not request.text.strip():
        raise MbError(
            "The new text is empty, so nothing was written.", "To retire a block, run `mb close ID`."
        )
    written = request.text or request.new or ""
    refuse_long_entry(len(written.encode("utf-8", "replace")))
    if not request.allow_secret:
        refuse_secrets(written, request.section, request.reason, request.by)


def _block_scope(revision: Revision, typed: str) -> _Scope:
    lookup = revision.lookup
    id = lookup.full_id(typed)
    targets = lookup.to_change(id)
    if not targets:
        raise lookup.why_not_found(id)
    if len(targets) > 1:
        raise lookup.too_many(id, targets)
    return _Scope(revision.unfolded(targets[0].file), targets[0].block)


def _scope(revision: Revision, request: EditRequest) -> _Scope:
    memory, name = revision.memory, request.target.strip()
    if looks_like_id(name) and f"{name}.md" not in memory.bank.files:
        if request.section:
            raise MbError("--section goes with a file, and not with an id.", "Leave one of them out.")
        return _block_scope(revision, name)
    unfolded = revision.unfolded(name if name in memory.archived_files else memory.bank.resolve(name).path)
    if not request.section:
        return _Scope(unfolded, None)
    may_add = _opens_with_title((request.text or "").lstrip(), _title(request))
    return _Scope(unfolded, section_named(unfolded, _title(request), revision, may_add=may_add))


def _title(request: EditRequest) -> str:
    return " ".join((request.section or "").split()).lstrip("# ")


def _present_text(scope: _Scope, request: EditRequest) -> str:
    if scope.block:
        return with_line_end("".join(scope.unfolded.lines[scope.lines.start : scope.lines.stop]))
    return "" if request.section else with_line_end(scope.unfolded.file.text)


def present_text(workspace: Workspace, request: EditRequest, today: datetime.date) -> str:
    """What an editor is opened on."""
    return _present_text(_scope(Revision(Memory(Bank(workspace), commits=True), today), request), request)


def _exchange(revision: Revision, scope: _Scope, request: EditRequest, why: Why) -> None:
    unfolded, old, new = scope.unfolded, request.old or "", escape_markers(request.new or "")
    if request.section and not scope.block:
        raise MbError(f"{unfolded.file.path} has no section '{_title(request)}'.", "To add it, pass -m TEXT.")
    if not (occurrence := only_occurrence(unfolded, scope.lines, Exchange(old, new), revision)):
        return
    start, end, before, after = occurrence
    text = before + with_line_end(new, unfolded.expansion.line_end) + after
    if text and not ending(text) and end < len(unfolded.lines):  # the old text took its line end along
        text, end = text + unfolded.lines[end], end + 1
    revision.replace(unfolded, Replacement(start, end, split_lines(text), why, (old, new)))


def _replace_file(revision: Revision, unfolded: Unfolded, text: str, why: Why) -> None:
    memory, text = revision.memory, with_line_end(text, unfolded.expansion.line_end)
    outline = read_outline(text, memory.bank.workspace.config.conventions)
    lines = expand(text, outline, memory.archives.lineage).lines
    for replacement in replacements_between(unfolded.lines, lines, why):
        revision.replace(unfolded, replacement)


def _new_wording(scope: _Scope, request: EditRequest, text: str) -> Worded:
    if escape_markers(text) != text:
        raise MbError(
            "The text has the marker of a digest, which only stands for other text.",
            "Change a part with --old and --new, or run `mb restore` first.",
        )
    if scope.block:
        return _worded(scope.unfolded.tree, scope.block, text)
    return _new_section(scope.unfolded.tree, _title(request), with_line_end(text))


def _refuse_output_of_show(scope: _Scope, text: str) -> None:
    """What `mb show` prints is not the file's own text."""
    ids = scope.unfolded.tree.ids.values()
    if not set(ids).isdisjoint(_ID_IN_MARGIN.findall(text)):
        raise MbError(
            "The text has the ids that `mb show` prints in the margin, so nothing was written.",
            "Start from the file itself, or change a part with --old and --new.",
        )
    old = "".join(scope.unfolded.lines[scope.lines.start : scope.lines.stop])
    if text.count(REDACTED) > old.count(REDACTED) and redact(old) != old:
        raise MbError(
            f"The text has {REDACTED} where the file has a credential, so nothing was written.",
            "To take the credential out, say where it is kept instead. To keep it, use --old and --new.",
        )


def _replace(revision: Revision, scope: _Scope, request: EditRequest) -> None:
    unfolded, why = scope.unfolded, Why(How.EDITED, " ".join(request.reason.split()))
    if request.text is not None:
        _refuse_output_of_show(scope, request.text)
    if request.text is None:
        _exchange(revision, scope, request, why)
    elif scope.block or request.section:
        wording = _new_wording(scope, request, request.text)
        start, end, text = _as_lines(wording, unfolded.lines, unfolded.expansion.line_end)
        revision.replace(unfolded, Replacement(start, end, split_lines(text), why))
    elif request.may_replace_file:
        _replace_file(revision, unfolded, request.text, why)
    else:
        raise MbError(
            f"That would replace the whole of {unfolded.file.path}.",
            "Name a part: --section NAME, --old TEXT --new TEXT, or an id from `mb show FILE`.",
        )


def _edited_block(scope: _Scope, tree: Tree, start: int, length: int) -> Block | None:
    """The block that has the new text, which is so many lines from `start`. None if it was only removed."""
    if scope.block:
        line = scope.block.start
        return next(iter(tree.blocks_in(line, line + 1)), None) if line < start + length else None
    if not length:
        return None
    # New lines that open no block belong to the block above them.
    return next(iter(tree.blocks_in(start, start + length) or tree.blocks_in(0, start + 1)[-1:]), None)


def _report(revision: Revision, scope: _Scope, request: EditRequest) -> EditReport:
    unfolded, path = scope.unfolded, scope.unfolded.file.path
    if path not in revision.revised:
        there = next(occurrences(unfolded.lines, request.new, scope.lines), None) if request.new else None
        return EditReport(None, path, unfolded.shown_line((there or scope.lines).start), False, [], [])
    replacements, tree, after = revision.revised[path]
    first = replacements.all[0]
    retirements = [retirement for _, retirement, _ in revision.retired_texts()]
    block = _edited_block(scope, tree, first.start, len(first.lines))
    id = (block.entry.id if block.entry else tree.ids[block]) if block else None
    line = scope.block.start if scope.block else first.start
    after_last_gap = len(unfolded.live_lines) + 2  # where a section that is added at the end begins
    shown = unfolded.shown_line(line) if line < len(unfolded.lines) else after_last_gap
    warnings = list(revision.warnings)
    if first.words:
        warnings += old_words(revision.memory, after, Exchange(*first.words))
    if after.live:
        warnings += overflow(revision.memory.bank, {path: after})
    return EditReport(id, path, shown, True, [each.id for each in retirements], warnings)


def _related(revision: Revision, report: EditReport, bank: Bank) -> list[Related]:
    """Nothing where the edit has only added words. What `old-words` names is not named again."""
    if not report.replaced:
        return []
    replacements, tree, _ = revision.revised[report.file]
    old_lines = revision.unfolded(report.file).lines
    old = "".join(line for each in replacements.all for line in old_lines[each.start : each.end])
    new = "".join(line for each in replacements.all for line in each.lines)
    if subject_of(old) <= subject_of(new):
        return []
    written = [replacements.new_lines(each) for each in replacements.all]
    own = [tree.ids[block] for lines in written for block in tree.blocks_in(lines.start, lines.stop)]
    found = left_to_judge(bank, [old], {*own, *report.replaced, report.id or ""}, instead=new)
    named = {(warning.file, warning.line) for warning in report.warnings if warning.code == "old-words"}
    return [each for each in found if (each.file, each.line) not in named]


def edit(
    workspace: Workspace, request: EditRequest, today: datetime.date, *, dry_run: bool = False
) -> EditReport:
    _check(request)

    def plan() -> tuple[list[Change], tuple[Revision, _Scope]]:
        revision = Revision(Memory(Bank(workspace, dry_run=dry_run), commits=True), today, request.by)
        scope = _scope(revision, request)
        if request.as_read is not None and request.as_read != _present_text(scope, request):
            raise MbError(
                f"{request.target} has changed since it was read, so nothing was written.", "Edit it again."
            )
        _replace(revision, scope, request)
        return revision.changes(), (revision, scope)

    deed = Deed(f"edit {request.target}", request.by)
    (revision, scope), diff = write(workspace, plan, dry_run=dry_run, deed=deed)
    report = _report(revision, scope, request)
    return replace(report, diff=diff, related=_related(revision, report, Bank(workspace, dry_run=dry_run)))
