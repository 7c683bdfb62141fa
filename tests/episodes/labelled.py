"""Stories from turns labelled as in training/LABELS.md, so that these tests do not depend on the tagger."""

from datetime import UTC, datetime, timedelta

from training.corpus import parse_turn
from wespoke.extraction.episode.plot import Plot, Reading, advance
from wespoke.extraction.episode.story import tell
from wespoke_schemas.claim import Claim
from wespoke_schemas.turn import Turn

AT = datetime(2026, 6, 1, tzinfo=UTC)


def _claim(text, span):
    owed = span.label in ("promise", "task", "done")
    return Claim(
        kind="open_item" if owed else "fact",
        key=span.label,
        value=text[span.start : span.end],
        observed_at=AT,
        evidence=("e",),
        ends=span.label == "done",
    )


def story(*lines):
    """A line that starts with `T: ` is a tool's, and `+ 3` lets three days pass."""
    plot, at = Plot(), AT
    for line in lines:
        if line.startswith("+ "):
            at += timedelta(days=int(line[2:]))
            continue
        if line.startswith("T: "):
            plot = advance(plot, Turn("e", "tool", line[3:], AT), Reading())
            continue
        said = parse_turn(line)
        turn = Turn("e", "customer" if said.speaker == "C" else "agent", said.text, at)
        claims = [_claim(said.text, span) for span in said.spans]
        plot = advance(plot, turn, Reading(frozenset(said.acts), said.gists, claims))
    return tell(plot)
