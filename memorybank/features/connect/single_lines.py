"""Add one line to a file of the user's, so that taking it out gives the same bytes back."""

from memorybank.markdown.lines import ending, line_end, split_lines


def without_line(text: str, line: str) -> str:
    return "".join(other for other in split_lines(text) if other.rstrip() != line)


def with_line(text: str, line: str, at: int | None = None) -> str:
    """The text with the line at that index, or else last, unless it has the line already."""
    if without_line(text, line) != text:
        return text
    lines = split_lines(text)
    if at is None:
        last_is_unended = bool(lines) and not ending(lines[-1])
        at = len(lines) - 1 if last_is_unended else len(lines)  # to end that line would be a second change
    lines.insert(at, line + line_end(text))
    return "".join(lines)
