from hypothesis import given, settings
from hypothesis import strategies as st

from memorybank.bank.bank import Bank
from memorybank.bank.workspace import find_workspace
from memorybank.markdown import spans as commonmark
from memorybank.markdown.lines import split_lines
from memorybank.markdown.spans import locate, parse_commonmark, plain_spans

MARKS = ["", "", "# ", "### ", "####### ", "#", "- ", "* ", "-  ", "1. ", "  ", "    ", "> ", "- - "]
WORDS = ["Word", "認証", "[ ] a", "[a]: b", "**A**", "`a`", "2025-03-17 a", "12) a", "12", "a #", "a  b"]
ODD = [" ", "\t", "\0", "\xa0", "\x1c", "\u2028", "#", "\\", "|", "*", "_", "=", "-"]
BLOCKS = ["```", "````", "~~~", "<!--", "-->", "<div>", "<pre>", "</pre>", "<?", "?>", "---", "===", "| a |"]


def texts(*kinds_of_line):
    return st.lists(st.one_of(kinds_of_line), max_size=12).map(lambda lines: "\n".join([*lines, ""]))


def joined(*choices):
    return st.tuples(*map(st.sampled_from, choices)).map("".join)


PLAIN_LINES = joined(["", "## ", "- ", "* "], ["Word", "[ ] a", "2025-03-17 a"])
ODD_LINES = joined(MARKS, ["", "", "", *ODD], WORDS, ["", "", "", *ODD])


@given(texts(PLAIN_LINES, st.just("")), ODD_LINES, texts(PLAIN_LINES, st.just("")))
@settings(max_examples=300)
def test_what_is_taken_for_plain_reads_as_markdown_it_reads_it(above, line, below):
    for text in (f"{line}\n", f"{above}{line}\n{below}", above):
        assert plain_spans(text) in (None, parse_commonmark(text).spans)


def test_what_an_update_writes_is_plain():
    text = "### 2025/03/17 - Login\n\nTokens rotate.\nDaily.\n\n- 2025/03/17 - Decision: Use `EdDSA`\n"
    assert [(span.kind, span.start, span.end) for span in plain_spans(text)] == [
        ("heading", 0, 1),
        ("paragraph", 2, 4),
        ("item", 5, 6),
    ]


@given(texts(PLAIN_LINES, ODD_LINES, st.just("\n## Next"), joined(["", "", "- ", "  ", "> "], BLOCKS)))
@settings(max_examples=300)
def test_a_text_reads_the_same_by_stretches_as_whole(text):
    text = f"Not front matter\n\n{text}"
    whole, located = parse_commonmark(text), locate(text)
    assert located.spans == whole.spans
    assert located[3:] == (set(whole.code), whole.unclosed, whole.closer)


def test_only_line_ends_split_lines():
    assert split_lines("a\r\nb\rc\n\nd") == ["a\r\n", "b\r", "c\n", "\n", "d"]
    for code in range(0x2030):
        if chr(code) not in "\r\n":
            assert split_lines(f"a{chr(code)}b\n") == [f"a{chr(code)}b\n"]


def test_after_an_edit_only_its_stretch_is_parsed(project, monkeypatch):
    sections = [f"## Part {number}\n\n```sh\nmake {number}\n\n# all\n```\n\n" for number in range(4)]
    project.write("memory-bank/techContext.md", "".join(sections))
    bank = Bank(find_workspace(None, project.root))
    bank.locate("techContext.md", "".join(sections))

    sections[2] = "## Part 2\n\n> Gone.\n\n"
    expected, parsed = locate("".join(sections)), []
    monkeypatch.setattr(commonmark, "parse_commonmark", lambda t: parsed.append(t) or parse_commonmark(t))
    assert bank.locate("techContext.md", "".join(sections)) == expected
    assert parsed == [sections[2]]
