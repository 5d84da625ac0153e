import json
import tomllib

from hypothesis import given
from hypothesis import strategies as st

from memorybank.features.connect import settings as jsonc
from memorybank.features.connect.marked_blocks import cut, find_block, with_block
from memorybank.features.connect.settings import JsonSettings, TomlSettings
from memorybank.markdown.spans import locate

ENDS = ["\n", "\r\n", "\r"]
MARKDOWN = st.lists(st.sampled_from([*ENDS, "# Title", "text", " ", "```", "---\na: b\n---", "é"])).map(
    "".join
)
GAPS = st.sampled_from(["", "", " ", "\n", "\r\n  ", "\n\t", " // a, } \n", ' /* " ] */', "/* a\n b */ "])
SERVER = {"command": "mb", "args": ["serve"]}


@st.composite
def containers(draw, brackets, items):
    chosen = draw(st.lists(st.sampled_from(range(len(items))), unique=True))
    parts = [draw(GAPS) + draw(items[at]) + draw(GAPS) for at in chosen]
    comma = draw(st.sampled_from(["", ","])) if parts else ""
    return brackets[0] + ",".join(parts) + comma + draw(GAPS) + brackets[1]


def keyed(key, values):
    return values.map(f'"{key}": '.__add__)


LISTS = containers("[]", [st.just('"// x"'), st.just('{"a": [1]}')])
HOOKS = containers("{}", [keyed("Stop", LISTS), keyed("Other", LISTS)])
ROOTS = containers("{}", [keyed("hooks", HOOKS), st.just('"version": 1'), st.just('"url": "http://a/*"')])
FILES = st.none() | st.sampled_from(["", "\n"]) | st.tuples(GAPS, ROOTS, GAPS).map("".join)


@given(MARKDOWN)
def test_a_block_is_outside_any_fence_and_cuts_out_exactly(text):
    added = with_block(text, None, "rule", {"b", "a"}, "Body\n")
    block = find_block(added, "rule", "file")
    assert (block.owners, block.body) == ({"a", "b"}, "Body\n")
    document = locate(added)
    assert not any("mb:rule" in document.lines[at] for at in document.code)
    assert with_block(added, block, "rule", {"a", "b"}, "Body\n") == added
    assert cut(added, block.start, block.end) == text


@given(FILES, st.sampled_from([{}, {"version": 1}]), st.booleans())
def test_json_additions_come_out_exactly_in_either_order(text, defaults, hook_first):
    found = {}
    settings = JsonSettings("file", text, found, defaults)
    settings.add(["hooks", "Stop"], None, SERVER)
    settings.add(["servers"], "mb", SERVER)
    assert settings.get(["hooks", "Stop"])[-1] == settings.get(["servers", "mb"]) == SERVER
    assert jsonc.comments(settings.text) == jsonc.comments(text or "")
    removals = [["servers", "mb"], ["hooks", "Stop", -1]]
    for keys in reversed(removals) if hook_first else removals:
        settings.remove(keys)
    assert (settings.text, found) == (text, {})


@given(
    st.dictionaries(st.text(), st.none() | st.text() | st.lists(st.integers())),
    st.sampled_from([None, 2, "\t"]),
)
def test_strict_json_stays_strict(value, indent):
    settings = JsonSettings("file", json.dumps(value, indent=indent), {}, {})
    settings.add(["mcpServers"], "mb", SERVER)
    assert json.loads(settings.text) == value | {"mcpServers": {"mb": SERVER}}


@given(
    st.lists(
        st.sampled_from(["# note", "", "[mcp_servers]", "[mcp_servers.a]\nurl = 'x'", "[z]"]), unique=True
    ),
    st.sampled_from(ENDS[:2]),
)
def test_a_toml_table_comes_out_exactly(lines, end):
    text = "\n".join(lines).replace("\n", end)
    settings = TomlSettings("file", text, {})
    settings.add(["mcp_servers"], "mb", SERVER)
    assert tomllib.loads(settings.text)["mcp_servers"]["mb"] == SERVER
    settings.remove(["mcp_servers", "mb"])
    assert settings.text == text
