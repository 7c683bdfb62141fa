"""A voice agent's loop: read the context block once, then send each turn without making the caller wait.

    WESPOKE_API_KEY=... python voice_agent.py +14155550132

Standard input stands in for the speech recogniser, and `reply` for your model.
"""

import sys
import uuid
from collections import deque
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from itertools import count

from wespoke_connectors.client.http import Client
from wespoke_connectors.outage import Outage
from wespoke_schemas.entry import Customer, Entry

PROMPT = "You answer the phone for a broadband provider."


def reply(prompt, heard):
    return "Thank you. Is there anything else?"


def send(memory, waiting):
    """All that is waiting goes at once, so that turns do not queue up behind an outage."""
    entries = [waiting.popleft() for _ in range(len(waiting))]
    try:
        for rejection in memory.send(entries).rejected if entries else ():
            print(f"A turn was not kept: {rejection.cause}", file=sys.stderr)
    except Outage as outage:
        print(f"Entries not kept: {len(entries)}. {outage}", file=sys.stderr)


def take_call(memory, phone, utterances):
    try:
        prompt = f"{PROMPT}\n\n{memory.context(phone)}"
    except Outage:
        prompt = PROMPT  # A call goes on without memory.
    print(prompt)

    conversation_id, numbers, waiting, sent = str(uuid.uuid4()), count(), deque(), []
    with ThreadPoolExecutor(1) as sender:

        def record(**fields):
            entry = Entry(
                conversation_id=conversation_id,
                seq=next(numbers),
                timestamp=datetime.now(UTC),
                customer=Customer(phone=phone),
                channel="voice",
                **fields,
            )
            waiting.append(entry)
            sent.append(sender.submit(send, memory, waiting))

        for heard in utterances:
            record(role="customer", text=heard.strip())
            answer = reply(prompt, heard)
            print(answer)
            record(role="agent", text=answer)
        record(type="end")

    for sending in sent:
        sending.result()  # Raises what trying again would not mend, such as a revoked key.


if __name__ == "__main__":
    with Client() as client:
        take_call(client, sys.argv[1], sys.stdin)
