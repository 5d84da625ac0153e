"""The language that a bank is meant to be written in, as the rule for agents names it."""

import re

ENGLISH_NAME = "English"
HOW_TO_NAME = "the name of a language, such as Japanese"

_BY_CODE = {
    "de": "German",
    "en": ENGLISH_NAME,
    "es": "Spanish",
    "fr": "French",
    "ja": "Japanese",
    "ko": "Korean",
    "pt": "Portuguese",
    "ru": "Russian",
    "vi": "Vietnamese",
    "zh": "Chinese",
}
_LONGEST = 40
_CODE = r"([a-z]{2})(?:[-_]([a-z0-9]{2,4}))?"  # ja, pt-BR, zh_Hant


def language_name(typed: str) -> str | None:
    """`Japanese` for `japanese` or `ja`, and `Portuguese (pt-BR)` for `pt-BR`.

    None for what cannot follow "Write in": a code that is not known, or more than a name.
    """
    name = " ".join(typed.split())
    if code := re.fullmatch(_CODE, name, re.IGNORECASE):
        known = _BY_CODE.get(code[1].lower())
        return f"{known} ({name})" if known and code[2] else known
    has_other_signs = any(sign.isascii() and not sign.isalnum() and sign not in " -_()" for sign in name)
    if not name[:1].isalpha() or not name.isprintable() or has_other_signs or len(name) > _LONGEST:
        return None
    return name[0].upper() + name[1:]


def is_english(name: str) -> bool:
    """True of `British English` and `English (en-GB)` too."""
    return ENGLISH_NAME.lower() in name.lower()
