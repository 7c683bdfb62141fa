"""Builds the Presidio registry, with every recogniser set to report our type names."""

from typing import Any

import regex
from presidio_analyzer import (
    LocalRecognizer,
    Pattern,
    PatternRecognizer,
    RecognizerRegistry,
    RecognizerResult,
)
from presidio_analyzer import predefined_recognizers as stock

from wespoke.masking import kinds
from wespoke.masking.settings import CustomPattern, MaskingSettings

_GOVERNMENT_IDS = (
    stock.UsItinRecognizer,
    stock.UsMbiRecognizer,
    stock.NhsRecognizer,
    stock.UkNinoRecognizer,
    stock.UkDrivingLicenceRecognizer,
    stock.InPanRecognizer,
    stock.InAadhaarRecognizer,
    stock.InVoterRecognizer,
    stock.InPassportRecognizer,
    stock.EsNifRecognizer,
    stock.EsNieRecognizer,
    stock.ItFiscalCodeRecognizer,
    stock.PlPeselRecognizer,
    stock.FiPersonalIdentityCodeRecognizer,
    stock.DeTaxIdRecognizer,
    stock.DeSocialSecurityRecognizer,
    stock.SgFinRecognizer,
)
# Presidio's own card pattern leaves out Mastercard's 2 series and numbers of 19 digits.
_ANY_ISSUER = [Pattern("any issuer", r"^\d{13,19}$", 0.3)]
_KEYS = [
    Pattern(name, pattern, 0.8)
    for name, pattern in {
        "prefixed": r"^(?:[sprw]k|whsec|gh[pousr]|github_pat|glpat|xox[a-z]|xapp|hf|npm|shpat|pat|key)"
        r"[-_](?=.*[\dA-Z])[\w-]{10,}$",
        "cloud": r"^(?:A[KS]IA[A-Z\d]{12,}|AIza[\w-]{20,}|ya29\.[\w.-]{20,}|SG\.[\w.-]{20,}|SK[\da-f]{32})$",
        "web token": r"^eyJ[\w-]{8,}\.[\w.-]{8,}$",
        "hexadecimal": r"^(?=.*[a-f])[\da-f]{32,}$",
        "random": r"^(?=(?:\D*\d){3})(?=(?:[^A-Z]*[A-Z]){4})(?=(?:[^a-z]*[a-z]){4})[\w+/-]{24,}={0,2}$",
    }.items()
]
_PATTERN_SECONDS = 2


class OperatorRecognizer(LocalRecognizer):
    """An operator's patterns. Presidio skips a pattern that runs too long; this raises `TimeoutError`."""

    def __init__(self, patterns: tuple[CustomPattern, ...]) -> None:
        self._patterns = [(item.type, regex.compile(item.regex, regex.IGNORECASE)) for item in patterns]
        super().__init__(supported_entities=[kinds.CUSTOM, *(item.type for item in patterns)])

    def load(self) -> None:
        """Nothing is left to load."""

    def analyze(self, text: str, entities: list[str], nlp_artifacts: Any = None) -> list[RecognizerResult]:
        return [
            RecognizerResult(kind, match.start(), match.end(), score=1.0)
            for kind, pattern in self._patterns
            for match in pattern.finditer(text, timeout=_PATTERN_SECONDS)
            if match[0]
        ]


def build_registry(settings: MaskingSettings) -> RecognizerRegistry:
    """Leaves out Presidio's e-mail recogniser, which goes online, and takes quadratic time on long words."""
    registry = RecognizerRegistry()
    for recognizer in (
        stock.CreditCardRecognizer(patterns=_ANY_ISSUER, supported_entity=kinds.CARD),
        stock.IbanRecognizer(supported_entity=kinds.IBAN),
        stock.PhoneRecognizer(supported_entity=kinds.PHONE, supported_regions=("US", "GB", "IN", "ES")),
        *(make(supported_entity=kinds.GOVERNMENT_ID, supported_language="en") for make in _GOVERNMENT_IDS),
        PatternRecognizer(kinds.API_KEY, patterns=_KEYS, global_regex_flags=regex.DOTALL),
        OperatorRecognizer(settings.patterns),
    ):
        registry.add_recognizer(recognizer)
    if not settings.masked_types().isdisjoint((kinds.NAME, kinds.ADDRESS)):
        from wespoke.masking.names.model import NameRecognizer

        registry.add_recognizer(NameRecognizer(settings.ner_model))
    return registry
