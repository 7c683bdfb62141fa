"""`wespoke mask`."""

import sys
from collections import defaultdict
from datetime import UTC
from typing import Any

import click
import msgspec

from wespoke.cli.files import InputFiles, file_type, format_option
from wespoke.cli.options import with_settings
from wespoke.cli.output import write_json
from wespoke.conversation.admission.transcript import Transcript
from wespoke.conversation.batching.files import file_batches
from wespoke.masking.masker import Masker
from wespoke.settings import Settings
from wespoke_schemas.entry import Entry


@click.command()
@click.argument("file", type=file_type)
@format_option
@with_settings
def mask(settings: Settings, file: str, format_: str | None) -> None:
    """Mask a file's entries as the pipeline would, and store nothing; - is standard input.

    Each entry comes back as a JSON line, in the file's order, with its text masked and with masked_spans:
    the start, end and type of each replaced span, in code points of the original text.
    """
    masker = Masker(settings.masking)
    transcripts: dict[tuple[str, str], Transcript] = defaultdict(Transcript)
    waiting, next_row = {}, 1
    with InputFiles([file], format_, settings.input) as entries:
        for batches in file_batches(entries, lambda *key: transcripts[key].next_seq, settings.cadence):
            for entry, _, position in (arrival for batch in batches for arrival in batch):
                transcript = transcripts[entry.space, entry.conversation_id]
                waiting[position.offset] = _masked(entry, transcript, masker)
            while next_row in waiting:
                write_json(waiting.pop(next_row))
                next_row += 1
    sys.exit(1 if entries.bad else 0)


def _masked(entry: Entry, transcript: Transcript, masker: Masker) -> dict[str, Any]:
    bare = msgspec.structs.replace(entry, text="", speaker=None, timestamp=entry.timestamp.astimezone(UTC))
    line: dict[str, Any] = msgspec.to_builtins(bare)
    taken = transcript.take(entry, masker)
    if taken is None:
        return line | {"text": "", "masked_spans": []}
    turn, masked = taken
    spans = [{"start": span.start, "end": span.end, "type": span.type} for span in masked.spans]
    speaker = {"speaker": turn.speaker} if turn.speaker else {}
    return line | speaker | {"entry_id": turn.entry_id, "text": turn.text, "masked_spans": spans}
