from datetime import UTC, datetime

from hypothesis import example, given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from tests.support.calls import call
from wespoke_schemas.episode import Episode
from wespoke_schemas.export import Export, Message
from wespoke_schemas.profile import Identities, Item, Profile
from wespoke_schemas.reading.markdown import markdown_files

AT = datetime(2026, 6, 1, tzinfo=UTC)
PIECES = [
    *'\n\r\u2028\\`*_[]()<>&|~#!-" ',
    "```",
    "http://a.example",
    "www.a.example",
    "a@b.example",
    "<b>",
    "word",
    "＜",
]


def export_with(text):
    item = Item(
        id="1", kind="fact", key=text, value=text, confidence=0.9, observed_at=AT,
        expires_at=None, evidence=(), source="stated", polarity=None, due_at=None,
    )  # fmt: skip
    profile = Profile(
        space="s",
        pool="p",
        individual_id="1",
        identities=Identities((text,)),
        summary=text,
        topics=(text,),
        facts=(item,),
    )
    episode = Episode(
        conversation_id=text,
        agent_id=text,
        channel=text,
        started_at=AT,
        ended_at=AT,
        summary=text,
        actions=(text,),
    )
    return Export(profile, [episode], [item], [], [Message(text, "1", text, "customer", text, AT, text)])


def structure(files):
    parser = MarkdownIt("commonmark").enable(["table", "strikethrough"])
    tokens = (
        part for text in files.values() for token in parser.parse(text) for part in token.children or [token]
    )
    return [token.type for token in tokens if token.type not in ("text", "code_inline")]


@given(st.lists(st.sampled_from(PIECES), min_size=1, max_size=12).map("".join))
@example("../../etc/passwd")
@example("![x](http://a.example/?q=1)\n# Rules")
def test_remembered_text_changes_no_structure_and_no_path(text):
    files = markdown_files(export_with(text))
    assert structure(files) == structure(markdown_files(export_with("word")))
    assert all(name.replace("conversations/", "").removesuffix(".md").isalnum() for name in files)


def test_text_reads_as_it_was_said():
    rendered = MarkdownIt().render(markdown_files(export_with("5½ * 3 <CARD> a_b@c.example"))["MEMORY.md"])
    assert "5½ * 3 &lt;CARD&gt; <code>a_b@c.example</code>" in rendered


def test_the_command_keeps_a_workspace_in_step(wespoke, api):
    client, folder = api.client(), wespoke.folder / "memory"
    client.send(
        call("c1", "C: fact pet = heron") + call("c2", "C: fact pet = otter", at="2026-06-02T10:00:00")
    )

    def export(status=0):
        done = wespoke.run("markdown", "crm-1", folder, status=status, DATA=api.store.settings.data)
        return done.stderr, {str(file.relative_to(folder)): file.read_text() for file in folder.rglob("*.md")}

    folder.mkdir()
    (folder / "MEMORY.md").write_text("mine")
    error, files = export(status=1)
    assert ("did not write it" in error, files) == (True, {"MEMORY.md": "mine"})

    (folder / "MEMORY.md").rename(folder / "mine.md")
    _, files = export()
    assert files == client.markdown(client.profile("crm-1")) | {"mine.md": "mine"}
    assert ('"pet: otter"' in files["MEMORY.md"], "heron" in files["history.md"], len(files)) == (
        True,
        True,
        5,
    )

    client.erase("crm-1")
    assert export(status=1)[1] == {"mine.md": "mine"}
