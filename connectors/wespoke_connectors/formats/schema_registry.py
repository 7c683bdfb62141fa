"""Values framed for the Confluent Schema Registry."""

from collections.abc import Mapping

from wespoke_connectors.formats.envelopes import parse_body


def is_framed(value: bytes, headers: Mapping[str, bytes]) -> bool:
    return value[0] <= 1


class FramedValues:
    def __init__(self, config: Mapping[str, str]) -> None:
        self._config = config

    def parse(self, value: bytes, headers: Mapping[str, bytes]) -> object:
        return parse_body(value[17 if value[0] else 5 :])
