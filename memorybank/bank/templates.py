"""Render Jinja templates in a sandbox: mb's own, or a team's in their place."""

from collections.abc import Mapping
from pathlib import Path

from memorybank.bank.files import MB, confine, read_text
from memorybank.errors import MbError

_PACKAGE = Path(__file__).resolve().parent.parent
# A wheel has the folder inside the package; a checkout has it beside.
BUILT_IN = _PACKAGE / "templates" if (_PACKAGE / "templates").is_dir() else _PACKAGE.parent / "templates"


def render(name: str, values: Mapping[str, object], folder: Path = BUILT_IN) -> str:
    """`name` is a path in the folder. A template can include only what is in there too."""
    import jinja2
    from jinja2.sandbox import ImmutableSandboxedEnvironment

    def load(wanted: str) -> str | None:
        file = read_text(confine(folder / wanted, folder.resolve()), f"The template {wanted}", MB)
        return file.text if file.exists else None

    environment = ImmutableSandboxedEnvironment(
        loader=jinja2.FunctionLoader(load),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    try:
        return environment.get_template(name).render(values)
    except MbError:
        raise
    except Exception as error:  # a template can raise whatever Python can
        line = f", line {error.lineno}" if isinstance(error, jinja2.TemplateSyntaxError) else ""
        raise MbError(
            f"The template {folder / name}{line} cannot be rendered: {error}.",
            f"It may use: {', '.join(values)}.",
        ) from None
