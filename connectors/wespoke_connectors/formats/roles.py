"""Who spoke: the words that sources use for our four roles."""

import unicodedata
from fnmatch import fnmatchcase

from wespoke_connectors.formats.settings import FormatSettings
from wespoke_schemas.entry import Role

_WORDS: dict[Role, tuple[str, ...]] = {
    "customer": ("customer", "user", "caller", "client", "contact", "visitor", "end_user", "external"),
    "agent": ("agent", "assistant", "bot", "custom_bot", "ai", "supervisor", "operator", "internal"),
    "system": ("system", "developer"),
    "tool": ("tool", "function"),
}
ROLES: dict[str, Role] = {word: role for role, words in _WORDS.items() for word in words}


def keyword(value: str) -> str:
    """A word in the form that tables hold, however it was cased, spaced or punctuated."""
    return "_".join(unicodedata.normalize("NFKC", value).casefold().replace("-", " ").split()).strip(".:")


def role_named(word: object, settings: FormatSettings) -> Role | None:
    """The role that a word stands for, if `input.roles` or common usage knows it."""
    if not isinstance(word, str | int):
        return None
    wanted = keyword(str(word))
    for known, role in settings.roles.items():
        if keyword(known) == wanted:
            return role
    return ROLES.get(wanted)


def role_of_author(settings: FormatSettings, *names: object, stated: Role | None = None) -> Role | None:
    """The role that `input.authors` gives to someone known by any of these names, else the `stated` one.

    `stated` is what the payload says outright. A catch-all, such as `*` or `+*`, does not overrule it.
    """
    for pattern, role in settings.authors.items():
        if stated and not any(map(str.isalnum, pattern)):
            continue
        if any(isinstance(name, str) and fnmatchcase(name.lower(), pattern.lower()) for name in names):
            return role
    return stated
