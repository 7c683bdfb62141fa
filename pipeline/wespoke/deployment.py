"""What a store settles once and for all: its format, its hash key and its embedding model."""

import secrets
from hashlib import blake2b

from msgspec import Struct

from wespoke.settings import Settings
from wespoke_connectors.tables import StoreRefused
from wespoke_schemas.topics import FORMAT_VERSION

DEPLOYMENT_KEY = "deployment"


class Keyring:
    """Hashes handles and conversation ids, so that no key of stored state spells one."""

    def __init__(self, secret: str) -> None:
        self._key = blake2b(secret.encode(), digest_size=32).digest()

    def hash(self, *parts: str) -> str:
        return blake2b("\0".join(parts).encode(), key=self._key, digest_size=12).hexdigest()

    def key_for(self, purpose: str) -> bytes:
        return blake2b(purpose.encode(), key=self._key, digest_size=32, person=b"key").digest()


class Deployment(Struct, frozen=True):
    """The `deployment` record of the control topic."""

    format_version: int
    id: str
    embedding_model: str
    fingerprint: str
    secret: str | None
    """The hash key, unless the operator supplies it in the settings."""

    @classmethod
    def new(cls, settings: Settings) -> "Deployment":
        secret = settings.secret or secrets.token_urlsafe(32)
        return cls(
            format_version=FORMAT_VERSION,
            id=secrets.token_hex(8),
            embedding_model=settings.embedding.model,
            fingerprint=Keyring(secret).hash("fingerprint"),
            secret=None if settings.secret else secret,
        )

    def check_format(self) -> None:
        if self.format_version > FORMAT_VERSION:
            raise StoreRefused(
                f"This store has format {self.format_version}, from a newer release. Upgrade wespoke."
            )

    def check_model(self, settings: Settings) -> None:
        if settings.embedding.model != self.embedding_model:
            raise StoreRefused(
                f"This store was indexed with the embedding model {self.embedding_model}, but the settings "
                f"name {settings.embedding.model}. Set embedding.model back, or run `wespoke reindex`."
            )

    def keyring(self, settings: Settings) -> Keyring:
        """Refuses any key but the one that the store began with: under another, erasures would not hold."""
        secret = settings.secret or self.secret
        if secret is None:
            raise StoreRefused("This store was created with a hash key of your own. Set WESPOKE_SECRET.")
        keyring = Keyring(secret)
        if keyring.hash("fingerprint") != self.fingerprint:
            raise StoreRefused("WESPOKE_SECRET is not the hash key that this store was created with.")
        return keyring
