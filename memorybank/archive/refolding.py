"""Read a live digest back as the fold that made it, so that it can be written again as it is."""

import re
from collections.abc import Iterator, Sequence

from memorybank.archive.digest_body import BodyLine, read_body
from memorybank.archive.expansion import Expanded
from memorybank.archive.folding import DigestLine, Fold, stretches_of
from memorybank.markdown.lines import with_line_end

_POINTER = re.compile(r"\s*\(`mb\s+show\s+[0-9a-f.]+`\)\s*$")


def _body(written: Sequence[BodyLine], live: Sequence[str], expanded: Expanded) -> Iterator[DigestLine]:
    starts = {placed.original.ref: placed.start for placed in expanded.placed}
    for line in written:
        if not live[line.start - 1].strip():
            yield DigestLine("")
        tellings = [sources for sources in line.tellings if sources and all(s.ref in starts for s in sources)]
        sources = tuple(starts[ref] + at for ref, at in tellings[0]) if tellings else ()
        if expanded.record.version == 1:  # it could be from any of them
            sources = tuple(placed.start for placed in expanded.placed if placed.end > placed.start)
        yield DigestLine(with_line_end("".join(live[line.start : line.end])).rstrip("\n"), sources)


def fold_of(expanded: Expanded, live: Sequence[str]) -> Fold:
    """`live` are the lines of the file that has the digest. What was added to it is live in the expansion."""
    written = [line for line in read_body(live, expanded.digest, expanded.record) if not line.is_added]
    first = " ".join(line.strip() for line in live[written[0].start : written[0].end]) if written else ""
    has_lead = bool(_POINTER.search(first))
    return Fold(
        expanded.record.part.kind,
        expanded.line,
        stretches_of(line for placed in expanded.placed for line in range(placed.start, placed.end)),
        _POINTER.sub("", first) if has_lead else "Archived text",
        list(_body(written[1:] if has_lead else written, live, expanded)),
        expanded.record.part.files,
    )
