"""The list of callers: newest contact first, and searchable by name and handle.

It is one narrow table beside the profiles. Triggers keep it, so any process that changes or erases a profile
takes its words out of the list in the same transaction. SQL cannot fold case and accents, so a changed row
has no words until `fill` gives it some. Until then every search looks at its profile.
"""

import re
import unicodedata
from collections.abc import Iterator
from datetime import datetime
from typing import NamedTuple

from msgspec import json
from msgspec.structs import asdict

from wespoke.access.view import View
from wespoke.recall.reader import Reader
from wespoke_connectors.formats.base import BadInput
from wespoke_connectors.tables import Tables
from wespoke_schemas.profile import Profile
from wespoke_schemas.topics import Topic

NAME_KEYS = ("name", "preferred_name")
FIELDS = (*NAME_KEYS, "external_id", "phone", "email")
"""`words` holds them all. Each also has a column of its own, for keys that are denied some of them."""
MOST_TERMS = 6
ROWS_A_FILL = 1000
ROWS_A_READ = 200

_PHONE = re.compile(r"[\d\s()+./-]+")
_CURSOR = re.compile(r"([0-9]{1,18})/(.+)", re.DOTALL)
_UNMARKED = str.maketrans({"’": "'", "ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae"})
_profile = json.Decoder(Profile)


def _listing(row: str) -> str:
    def of(path: str) -> str:
        return f"json_extract(CAST({row}.value AS TEXT), '$.{path}')"

    milliseconds = f"CAST(ifnull(julianday({of('recent_interactions[0].at')}), 0) * 86400000 AS INTEGER)"
    values = f"{of('space')}, {milliseconds}, {row}.key, {of('pool')}"
    return f"INSERT INTO callers (space, at, key, pool) SELECT {values}"


_UNLISTING = "DELETE FROM callers WHERE key = old.key"
_SCHEMA = [
    f"CREATE TABLE callers (space, at, key, pool, words, agents, {', '.join(FIELDS)}, "
    "PRIMARY KEY (space, at, key)) WITHOUT ROWID",
    f"{_listing('profiles')} FROM profiles",
    "CREATE INDEX callers_by_key ON callers (key)",
    "CREATE INDEX callers_unfilled ON callers (space) WHERE words IS NULL",
    f"CREATE TRIGGER callers_insert AFTER INSERT ON profiles BEGIN {_listing('new')}; END",
    f"CREATE TRIGGER callers_update AFTER UPDATE ON profiles BEGIN {_UNLISTING}; {_listing('new')}; END",
    f"CREATE TRIGGER callers_delete AFTER DELETE ON profiles BEGIN {_UNLISTING}; END",
]


class Listed(NamedTuple):
    profile: Profile
    cursor: str


class Directory:
    """Safe to call from threads. Reading never waits for a writer."""

    def __init__(self, tables: Tables) -> None:
        self._tables = tables
        with tables.transaction():
            if not tables.execute("SELECT 1 FROM sqlite_master WHERE name = 'callers'"):
                for statement in _SCHEMA:
                    tables.execute(statement)

    def fill(self) -> None:
        """Gives the changed rows their words. It costs little if there are none."""
        tables = self._tables
        unfilled = "SELECT key FROM callers INDEXED BY callers_unfilled WHERE words IS NULL LIMIT ?"
        update = f"UPDATE callers SET words = ?, agents = ?, {' = ?, '.join(FIELDS)} = ? WHERE key = ?"
        more = bool(tables.execute(unfilled, 1))
        while more:
            with tables.transaction():
                rows = tables.execute(unfilled, ROWS_A_FILL)
                for (key,) in rows:
                    profile = _profile.decode(tables.get(Topic.PROFILES, key) or b"")
                    agents = sorted({interaction.agent_id for interaction in profile.recent_interactions})
                    words = _words(profile).values()
                    tables.execute(update, "\n".join(words), json.encode(agents), *words, key)
            more = len(rows) == ROWS_A_FILL

    def find(self, view: View, at: datetime, query: str = "", after: str = "") -> Iterator[Listed]:
        """The callers whose names and handles, as the view shows them, hold every term of the query."""
        terms, position = _terms(query), _position(after)
        seen, values = _seen_by(view)
        if terms:
            holding, more = _holding(terms, [field for field in FIELDS if _sees(view, field)])
            seen += f" AND (words IS NULL OR {holding})"
            values += more
        select = (
            f"SELECT at, key FROM callers WHERE {seen} AND (at, key) < (?, ?) "
            f"ORDER BY at DESC, key DESC LIMIT {ROWS_A_READ}"
        )
        while True:
            rows = self._tables.execute(select, *values, *position)
            for contact, key in rows:
                record = self._tables.get(Topic.PROFILES, key)
                if record and view.sees_caller((stored := _profile.decode(record)).individual_id):
                    shown = view.shown(stored, at)
                    words = "\n".join(_words(shown).values()) if terms else ""
                    if all(term in words for term in terms):
                        yield Listed(shown, f"{contact}/{key}")
            if len(rows) < ROWS_A_READ:
                return
            position = rows[-1]

    def count(self, view: View) -> int:
        seen, values = _seen_by(view)
        return int(self._tables.execute(f"SELECT count(*) FROM callers WHERE {seen}", *values)[0][0])

    def pools_and_agents(self, view: View) -> tuple[set[str], set[str]]:
        """Those of the recent conversations of the view's callers."""
        seen, values = _seen_by(view)
        rows = self._tables.execute(f"SELECT DISTINCT pool, agents FROM callers WHERE {seen}", *values)
        return {pool for pool, _ in rows}, {a for _, agents in rows for a in json.decode(agents or "[]")}


def _seen_by(view: View) -> tuple[str, list[object]]:
    """A condition on the rows, with its values."""
    condition, grant = "space = ?", view.grant
    values: list[object] = [grant.space]
    if view.viewer.pool:
        condition += " AND pool = ?"
        values.append(view.viewer.pool)
    if grant.callers is not None:
        condition += " AND substr(key, length(space) + length(pool) + 3) IN (SELECT value FROM json_each(?))"
        owners = map(Reader(view.store.tables, view.store.settings).owner, grant.callers)
        values.append(json.encode(list(filter(None, owners))).decode())
    return condition, values


def _holding(terms: list[str], fields: list[str]) -> tuple[str, list[str]]:
    """The condition that each term is in one of the fields. A long term is likeliest to rule a row out."""
    conditions = [("instr(words, ?)", [term]) for term in sorted(terms, key=len, reverse=True)]
    if len(fields) < len(FIELDS):
        in_any = " OR ".join(f"instr({field}, ?)" for field in fields) or "0"
        conditions += [(f"({in_any})", [term] * len(fields)) for term in terms]
    return " AND ".join(sql for sql, _ in conditions), [term for _, used in conditions for term in used]


def _sees(view: View, field: str) -> bool:
    return view.grant.sees_field(field) and (field not in NAME_KEYS or view.grant.sees_kind("fact"))


def _words(profile: Profile) -> dict[str, str]:
    names = {key: [fact.value for fact in profile.facts if fact.key == key] for key in NAME_KEYS}
    texts = names | asdict(profile.identities)
    # An id such as 2024-0017 is searched for as a phone number is: by its digits alone.
    ids = profile.identities.external_id
    texts["external_id"] = [*ids, *filter(None, (_digits(id_) for id_ in ids if not id_.isdigit()))]
    return {field: _folded("\n".join(texts[field])) for field in FIELDS}


def _folded(text: str) -> str:
    if not text.isascii():
        text = "".join(c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c))
    return text.casefold().translate(_UNMARKED)


def _digits(text: str) -> str:
    """Empty unless the text is written as a phone number may be."""
    return re.sub(r"\D", "", text) if _PHONE.fullmatch(text) else ""


def _terms(query: str) -> list[str]:
    """A phone number is one term, however it is spaced."""
    query = _folded(query).strip()
    if digits := _digits(query):
        # A national number's leading zero is not part of the stored, international one.
        return [digits.lstrip("0") or digits]
    terms = list(dict.fromkeys(query.replace(",", " ").split()))
    if len(terms) > MOST_TERMS:
        raise BadInput(f"a search for a caller has at most {MOST_TERMS} words")
    return terms


def _position(after: str) -> tuple[int, str]:
    if not after:
        return 10**18, ""
    if cursor := _CURSOR.fullmatch(after):
        return int(cursor[1]), cursor[2]
    raise BadInput("after must be the `next` of the previous page")
