"""The operator's allow-lists. They never uncover a card, a credential or a government id."""

import re
from bisect import bisect_right

from wespoke.masking.kinds import ALWAYS_MASKED
from wespoke.masking.settings import MaskingSettings
from wespoke.masking.text.tokens import Found, Tokens


class AllowList:
    def __init__(self, settings: MaskingSettings) -> None:
        values = [Tokens(value).lower.strip() for value in settings.allow]
        numbers = [value for value in values if re.fullmatch(r"[\d ()+.-]+", value)]
        self._numbers = frozenset(re.sub(r"\D", "", number) for number in numbers)
        literals = [rf"(?<!\w){re.escape(value)}(?!\w)" for value in values if value]
        self._patterns = [re.compile(regex, re.IGNORECASE) for regex in (*literals, *settings.allow_patterns)]

    def has_number(self, digits: str) -> bool:
        """Whether an allowed value has these digits, however they are grouped or spoken."""
        return digits in self._numbers

    def words(self, tokens: Tokens) -> set[int]:
        """The indexes of the words that lie wholly in allowed text."""
        if not self._patterns:
            return set()
        return {
            index
            for start, end in self._matches(tokens)
            for index in tokens.within(start, end)
            if start <= tokens.start(index) and tokens.end(index) <= end
        }

    def filter(self, tokens: Tokens, found: list[Found]) -> list[Found]:
        """Leaves out the values that lie wholly in allowed text."""
        matches = self._matches(tokens) if found and self._patterns else []
        if not matches:
            return found

        def is_allowed(value: Found) -> bool:
            place = bisect_right(matches, (value.start, len(tokens.text)))
            return value.kind not in ALWAYS_MASKED and place > 0 and value.end <= matches[place - 1][1]

        return [value for value in found if not is_allowed(value)]

    def _matches(self, tokens: Tokens) -> list[tuple[int, int]]:
        return sorted(match.span() for pattern in self._patterns for match in pattern.finditer(tokens.text))
