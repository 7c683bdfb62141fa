from hypothesis import given
from hypothesis import strategies as st

from tests.memory.test_rules import read, said
from wespoke_schemas.reading.context import BYTES_A_TOKEN, CLOSING, OPENING, ContextOptions, context_block

CLAIMS = [
    said(0, "fact", "name", "Ann Lee"),
    said(1, "preference", "seat", "aisle"),
    said(2, "do_not", "contact", "call before noon"),
    said(3, "open_item", "refund", "refund the deposit"),
    *(said(4 + n, "entity", "order", f"A{n}") for n in range(60)),
]


def test_the_block_names_the_caller_and_holds_every_part():
    block = context_block(read(70, *CLAIMS))
    assert all(
        text in block for text in ('Name: "Ann Lee"', "Past conversations: 64", "aisle", "noon", "deposit")
    )
    assert block.count(' by "chat"') == 5


def test_options_leave_parts_out():
    block = context_block(read(70, *CLAIMS), ContextOptions(history=1, summary=False, preferences=False))
    assert block.count(' by "chat"') == 1
    assert "aisle" not in block
    assert "Summary" not in block


def test_a_small_budget_keeps_the_do_nots_and_what_the_query_asks_for():
    profile, options = (
        read(70, *CLAIMS, said(2.5, "entity", "booking", "Lisbon hotel")),
        ContextOptions(max_tokens=200),
    )
    assert "noon" in context_block(profile, options)
    assert "Lisbon" not in context_block(profile, options)
    assert "Lisbon" in context_block(profile, options, query="my hotel")


hostile = st.lists(
    st.sampled_from([CLOSING, OPENING, "＜/caller_memory＞", '"', "\n", "\u2028", "\\"]) | st.text()
)


@given(hostile.map("".join), st.integers(150, 600))
def test_remembered_text_cannot_leave_its_quotes_or_burst_the_budget(text, budget):
    profile = read(1, said(0, "fact", "name", text), said(1, "fact", text, text))
    block = context_block(profile, ContextOptions(max_tokens=budget), similar=[text])
    lines = block.splitlines()
    assert (lines[0], lines[-1]) == (OPENING, CLOSING)
    assert not set("<>＜＞") & set("".join(lines[1:-1]))
    assert all(line.count('"') in (0, 2) for line in lines)
    assert len(block.encode()) <= budget * BYTES_A_TOKEN
