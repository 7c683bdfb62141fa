"""The formats by name, and the path from any parsed value to entries."""

from wespoke_connectors.formats import native
from wespoke_connectors.formats.base import BadInput, Delivery, Format, Payload
from wespoke_connectors.formats.drafts import to_entry
from wespoke_connectors.formats.envelopes import is_wrapped, unwrap
from wespoke_connectors.formats.vendors import (
    contact_lens,
    discord,
    genesys,
    openai,
    slack,
    teams,
    twilio,
    vcon,
)
from wespoke_schemas.entry import Entry

FORMATS: dict[str, Format] = {
    "wespoke": native.FORMAT,
    "contact-lens": contact_lens.FORMAT,
    "genesys": genesys.FORMAT,
    "vcon": vcon.FORMAT,
    "slack": slack.FORMAT,
    "teams": teams.FORMAT,
    "discord": discord.FORMAT,
    "twilio": twilio.FORMAT,
    "openai": openai.FORMAT,
}
"""In the order in which they are asked to recognise a payload."""


def format_named(name: str | None) -> Format | None:
    """The format; None, for recognising each payload by its shape, if the name is None or `auto`."""
    if name is None or name == "auto":
        return None
    if name not in FORMATS:
        raise ValueError(f"unknown format {name!r}: use auto or one of {', '.join(FORMATS)}")
    return FORMATS[name]


def decode_value(value: object, format: Format | None, delivery: Delivery) -> list[Entry | BadInput]:
    """The entries in a parsed record, with a `BadInput` in the place of each part that cannot be read."""
    results: list[Entry | BadInput] = []
    if isinstance(value, dict) and not is_wrapped(value):
        _decode_payload(value, format, delivery, results)
        return results
    for part in unwrap(value, delivery):
        if isinstance(part, BadInput):
            results.append(part)
        else:
            _decode_payload(part[0], format, part[1], results)
    return results


def _decode_payload(
    payload: Payload, named: Format | None, delivery: Delivery, results: list[Entry | BadInput]
) -> None:
    try:
        format = named or _recognised(payload, delivery)
        if named and named is not native.FORMAT and not named.recognises(payload):
            # A vendor's decoder skips the events it has no use for, and would skip these in silence.
            raise BadInput("the record does not have the shape of the format that was named")
        for draft in format.drafts(payload, delivery):
            try:
                results.append(draft if isinstance(draft, BadInput) else to_entry(draft, delivery))
            except BadInput as error:
                results.append(_explained(error, payload) if named is native.FORMAT else error)
    except BadInput as error:
        results.append(error)


def _explained(error: BadInput, payload: Payload) -> BadInput:
    """Points out a vendor's payload that was sent as one of ours."""
    name = next((name for name, format in FORMATS.items() if format.recognises(payload)), "wespoke")
    if name == "wespoke":
        return error
    return BadInput(
        f"{error}, and the record looks like the {name} format: on Kafka, send it to a topic that is named "
        "with its format in input.topics"
    )


def _recognised(payload: Payload, delivery: Delivery) -> Format:
    if native.FORMAT.recognises(payload):
        return native.FORMAT
    required = native.find_fields(payload, delivery.settings).keys() & native.REQUIRED
    if len(required) < len(native.REQUIRED):
        for format in FORMATS.values():
            if format.recognises(payload):
                return format
    # A renamed entry; or a damaged one, which is best explained by the field that it lacks.
    if required:
        return native.FORMAT
    raise BadInput(f"the record is no entry ({', '.join(native.REQUIRED)}), nor in any known vendor's format")


def all_or_nothing(results: list[Entry | BadInput]) -> list[Entry]:
    """The entries, unless any part was bad."""
    entries = []
    for result in results:
        if isinstance(result, BadInput):
            raise result
        entries.append(result)
    return entries
