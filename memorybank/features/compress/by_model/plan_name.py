"""A plan's name, which carries its request and the state that it was made in, so that none is stored."""

import base64
import json
from collections.abc import Mapping
from typing import Any

from memorybank.errors import MbError, newer_format

VERSION = 1

_FIELDS = {"files": list, "budget": int, "keep": int, "before": str, "undated": bool, "fit": bool}


def ticket(state: str, request: Mapping[str, object]) -> str:
    fields = json.dumps(request, separators=(",", ":"))
    return f"{VERSION}.{state}.{base64.urlsafe_b64encode(fields.encode()).decode().rstrip('=')}"


def read_ticket(name: str) -> tuple[str, dict[str, Any]]:
    """The state and the request's fields."""
    try:
        version, _, rest = name.partition(".")
        if int(version) > VERSION:
            raise newer_format("The plan", version)
        state, packed = rest.split(".")
        fields = json.loads(base64.urlsafe_b64decode(packed + "=="))
        typed = all(isinstance(value, _FIELDS[field]) for field, value in fields.items())
        if typed and all(isinstance(file, str) for file in fields.get("files", ())):
            return state, fields
    except (AttributeError, KeyError, RecursionError, ValueError):
        pass
    raise MbError("The answer's `plan` is not the name of a plan.", "Copy it exactly from the plan.")
