"""Conversations for tests, with invented callers."""

import random
from datetime import UTC, datetime, timedelta

ROLES = {"C": "customer", "A": "agent", "S": "system", "T": "tool"}


def call(conversation_id, *turns, at="2026-06-01T10:00:00", who="crm-1", **fields):
    """Entries from turns such as "C: hello". `who` is an external id, a dict of handles, or None."""
    start = datetime.fromisoformat(at).replace(tzinfo=UTC)
    customer = {"customer": {"external_id": who} if isinstance(who, str) else who} if who else {}
    return [
        {
            "entry_id": f"{conversation_id}-{seq}",
            "conversation_id": conversation_id,
            "seq": seq,
            "timestamp": (start + timedelta(seconds=10 * seq)).isoformat(),
            "role": ROLES[turn[0]],
            "text": turn[3:],
            "agent_id": "support",
            "channel": "chat",
            **customer,
            **fields,
        }
        for seq, turn in enumerate(turns)
    ]


NAMES = ["Amara Okafor", "Tomas Lindqvist", "Priya Raman", "Owen Gallagher", "Mei Tanaka", "Rafael Duarte"]
TOWNS = ["Leeds", "Tucson", "Galway", "Pune", "Halifax", "Geelong"]
EXCHANGES = [
    ["A: Who am I speaking with?", "C: My name is {name}."],
    ["C: I live in {town} now.", "A: Thank you, I have updated that."],
    ["C: I prefer {channel} for updates.", "A: Noted."],
    ["C: Please don't call me before noon.", "A: Understood."],
    ["C: My order {order} has not arrived.", "A: I will call you back on Friday about it."],
    ["A: What is the long card number?", "C: four one one one one one one one", "C: 1111 1111"],
    ["A: And your PIN?", "C: {pin}", "A: Thanks, you are verified."],
    ["C: The router keeps dropping.", "A: Please restart it.", "C: That fixed it, thanks."],
    ["C: Lovely weather today.", "A: It is!"],
]


def traffic(seed, conversations, callers):
    """Entries of many calls by returning callers, some of whom identify themselves late or by phone."""
    rng, entries = random.Random(seed), []
    for number in range(conversations):
        caller = rng.randrange(callers)
        values = {
            "name": NAMES[caller % len(NAMES)],
            "town": rng.choice(TOWNS),
            "channel": rng.choice(["email", "text messages", "phone calls"]),
            "order": rng.randrange(10**5, 10**6),
            "pin": rng.randrange(1000, 10_000),
        }
        turns = [
            turn.format(**values)
            for exchange in rng.sample(EXCHANGES, rng.randint(1, 5))
            for turn in exchange
        ]
        named, phone = {"external_id": f"crm-{caller}"}, {"phone": f"+1415555{caller:04d}"}
        at = datetime(2026, 3, 1) + timedelta(minutes=rng.randrange(170_000))
        made = call(
            f"call-{seed}-{number}", *turns, at=at.isoformat(), who=rng.choice([named, phone, named | phone])
        )
        if rng.random() < 0.2:
            for entry in made[:-1]:
                del entry["customer"]
        entries += made
    return entries
