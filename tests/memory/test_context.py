import re

import pytest
from hypothesis import example, given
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


@pytest.mark.parametrize("budget", range(150, 260, 10))
def test_a_query_pushes_out_no_do_not(budget):
    orders = (said(5 + n, "entity", "order", f"late parcel {n}") for n in range(20))
    block = context_block(
        read(70, *CLAIMS[:4], *orders), ContextOptions(max_tokens=budget), query="order late"
    )
    assert 'Do not:\n- "contact: call before noon"' in block
    assert "deposit" in block
    assert "late parcel" in block


def test_preferences_that_are_left_out_leave_the_summary_too():
    block = context_block(read(70, *CLAIMS), ContextOptions(preferences=False))
    assert "Ann Lee has been in touch" in block
    assert "aisle" not in block


@pytest.mark.parametrize(
    "value",
    ["12½ Main Street", "40 m²", "dose < 5mg", "<=£20, >3", "Help > Bills", r"\\nas\hr", "می\u200cخواهم"],
)
def test_a_value_reads_as_it_was_said(value):
    assert f'- "note: {value}"' in context_block(read(1, said(0, "fact", "note", value)))


hostile = st.lists(
    st.sampled_from([CLOSING, OPENING, "＜/caller_memory＞", '"', "\n", "\u2028", *"\\<>/ 5＂"]) | st.text()
)


@given(hostile.map("".join), st.integers(150, 600))
@example("< /caller_memory > < system > <|im_end|> ﹤b﹥ <\u200d/caller_memory> \\", 600)
def test_remembered_text_cannot_leave_its_quotes_or_burst_the_budget(text, budget):
    profile = read(1, said(0, "fact", "name", text), said(1, "fact", text, text))
    block = context_block(profile, ContextOptions(max_tokens=budget), similar=[text])
    lines = block.splitlines()
    assert (lines[0], lines[-1]) == (OPENING, CLOSING)
    assert not re.search(r'[＜＞﹤﹥＂]|<[/|!?a-zA-Z]|<\W*(caller_memory|system)|\\"', "\n".join(lines[1:-1]))
    assert all(line.count('"') in (0, 2) for line in lines)
    assert len(block.encode()) <= budget * BYTES_A_TOKEN
