"""The table of tools, and the one place where errors become text for the model."""

from typing import Any

from mcp.server import MCPServer
from mcp.server.mcpserver import Context
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import CallToolResult, InputRequiredResult, TextContent, Tool, ToolAnnotations
from pydantic import ValidationError

from memorybank import __version__
from memorybank.errors import MbError, from_os_error
from memorybank.mcp.session import CALL, Session, ToolCall, as_json
from memorybank.mcp.tools import BankTools, ProblemTools
from memorybank.words.secrets import redact

_INSTRUCTIONS = (
    "This project's Memory Bank. Call context before a task, and update after planning and after acting. "
    "For a stubborn fault, call current_problem or start_problem, and record each dead end. "
    "Each tool's project is the absolute path of the project's root."
)
# A hint that is not given counts as the worst case, and Codex then asks before it calls the tool.
_READS = ToolAnnotations(read_only_hint=True, open_world_hint=False)
_ADDS = ToolAnnotations(destructive_hint=False, open_world_hint=False)
# Nothing is lost by these either, but they rewrite live files or make a move that is final.
_CHANGES = ToolAnnotations(destructive_hint=True, open_world_hint=False)


def _lean(schema: dict[str, Any]) -> dict[str, Any]:
    """A parameter's schema without its default, and with only the first of the types that it accepts."""
    lean = {name: value for name, value in schema.items() if name not in ("anyOf", "default")}
    if isinstance(values := lean.get("additionalProperties"), dict):
        lean["additionalProperties"] = _lean(values)
    return next(iter(schema.get("anyOf", ())), {}) | lean


def _explained(error: BaseException | None) -> str | None:
    if isinstance(error, ValidationError):
        # Pydantic's own text repeats the values, which may hold a credential.
        faults = (f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}." for fault in error.errors())
        return f"Bad arguments, so nothing was done. {' '.join(faults)}"
    if isinstance(error, OSError):
        error = from_os_error(error)
    return redact(f"{error.message} {error.hint}".strip()) if isinstance(error, MbError) else None


def _call(arguments: dict[str, Any], context: Context[Any, Any] | None) -> ToolCall:
    project = arguments.get("project")
    if not isinstance(project, str | None):
        raise ToolError("Bad arguments, so nothing was done. project: Input should be a valid string.")
    client = context.session.client_params if context else None
    return ToolCall(project or "", client.client_info.name if client else "")


def _with_root(answer: str, root: str) -> str:
    """A server that stayed behind when its agent entered a worktree would write elsewhere unnoticed."""
    if answer.startswith('{"'):
        return as_json({"root": root})[:-1] + "," + answer[1:]
    return f"{answer.rstrip()}\nroot: {root}"


class Server(MCPServer[Any]):
    """The tools are plain functions, which the SDK runs in worker threads."""

    def __init__(self, session: Session, *, read_only: bool = False) -> None:
        super().__init__(
            "mb", instructions=_INSTRUCTIONS, version=__version__, log_level="WARNING", subscriptions=False
        )
        self.session = session
        bank, problems = BankTools(session), ProblemTools(session)
        table = (
            (bank.context, _READS),
            (bank.update, _ADDS),
            (bank.edit, _CHANGES),
            (bank.close, _CHANGES),
            (bank.review, _CHANGES),
            (bank.search, _READS),
            (bank.show, _READS),
            (bank.status, _READS),
            (bank.distill, _CHANGES),
            (bank.compress, _CHANGES),
            (bank.compress_plan, _READS),
            (bank.compress_apply, _CHANGES),
            (problems.current_problem, _READS),
            (problems.continue_problem, _READS),
            (problems.resume_problem, _ADDS),
            (problems.start_problem, _ADDS),
            (problems.recall_similar_experience, _READS),
            (problems.add_event, _ADDS),
            (problems.add_verification, _ADDS),
            (problems.mark_fix_candidate, _ADDS),
            (problems.close_problem, _CHANGES),
        )
        self._writers = {tool.__name__ for tool, hints in table if not hints.read_only_hint}
        self._withheld = self._writers if read_only else set()
        for tool, hints in table:
            if tool.__name__ not in self._withheld:
                description = " ".join((tool.__doc__ or "").split())
                self.add_tool(tool, description=description, annotations=hints, structured_output=False)

    async def list_tools(self) -> list[Tool]:
        tools = await super().list_tools()
        for tool in tools:
            properties = {name: _lean(schema) for name, schema in tool.input_schema["properties"].items()}
            properties["project"] = {"type": "string"}
            tool.input_schema = tool.input_schema | {"properties": properties}
        return tools

    async def call_tool(
        self, name: str, arguments: dict[str, Any], context: Context[Any, Any] | None = None
    ) -> CallToolResult | InputRequiredResult:
        if name in self._withheld:
            raise ToolError(f"This token is read-only, and {name} writes. Ask the user for the other token.")
        known = {tool.name: tool.input_schema["properties"] for tool in await self.list_tools()}
        if name not in known:
            raise ToolError(f"There is no tool '{name}'. The tools are: {', '.join(known)}.")
        # The SDK would drop them in silence, and with them what the model meant to record.
        if unknown := sorted(arguments.keys() - known[name].keys()):
            takes = ", ".join(known[name])
            raise ToolError(f"{name} has no argument '{unknown[0]}', so nothing was done. It takes: {takes}.")
        CALL.set(call := _call(arguments, context))
        own_arguments = {key: value for key, value in arguments.items() if key != "project"}
        try:
            result = await super().call_tool(name, own_arguments, context)
        except ToolError as error:
            if text := _explained(error.__cause__):
                raise ToolError(text) from None
            raise
        for content in result.content if isinstance(result, CallToolResult) and name in self._writers else ():
            if isinstance(content, TextContent) and call.root:
                content.text = _with_root(content.text, str(call.root))
        return result
