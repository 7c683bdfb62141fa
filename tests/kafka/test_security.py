"""Every client works against a listener that demands TLS, a client certificate and a SASL password."""

import datetime
import ipaddress

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from tests.support.broker import Broker, free_port
from tests.support.calls import call
from tests.support.product import WespokeOnKafka

# Later lines win, so these replace the script's listeners, and keep its own plain one and its controller.
SECURE = """
listeners=PLAINTEXT://127.0.0.1:{plain},CONTROLLER://127.0.0.1:{controller},SASL_SSL://127.0.0.1:{secure}
advertised.listeners=PLAINTEXT://127.0.0.1:{plain},SASL_SSL://127.0.0.1:{secure}
controller.quorum.voters=1@127.0.0.1:{controller}
listener.security.protocol.map=PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,SASL_SSL:SASL_SSL
sasl.enabled.mechanisms=PLAIN
listener.name.sasl_ssl.plain.sasl.jaas.config=\
org.apache.kafka.common.security.plain.PlainLoginModule required user_wespoke="open-sesame";
listener.name.sasl_ssl.ssl.client.auth=required
ssl.keystore.type=PEM
ssl.keystore.location={both}
ssl.truststore.type=PEM
ssl.truststore.location={certificate}
"""


def self_signed(folder):
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.datetime.now(datetime.UTC)
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "loopback")])
    day = datetime.timedelta(days=1)
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
        .add_extension(
            x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))]), False
        )
        .sign(key, hashes.SHA256())
        .public_bytes(serialization.Encoding.PEM)
    )
    private = key.private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    files = {"certificate": certificate, "key": private, "both": private + certificate}
    for label, content in files.items():
        (folder / label).write_bytes(content)
    return {label: folder / label for label in files}


def test_tls_and_sasl_reach_every_client(tmp_path):
    files, ports = self_signed(tmp_path), {name: free_port() for name in ("plain", "controller", "secure")}
    broker = Broker(tmp_path / "broker", SECURE.format(**files, **ports), ports["plain"])
    broker.address = f"127.0.0.1:{ports['secure']}"
    product = WespokeOnKafka(
        tmp_path,
        broker,
        "secure",
        BROKER_PARTITIONS=1,
        BROKER_SECURITY_PROTOCOL="SASL_SSL",
        BROKER_SASL_USERNAME="wespoke",
        BROKER_SASL_PASSWORD="open-sesame",
        BROKER_SSL_CA_FILE=files["certificate"],
        BROKER_SSL_CERTIFICATE_FILE=files["certificate"],
        BROKER_SSL_KEY_FILE=files["key"],
    )
    try:
        broker.start()
        refused = product.start("export", BROKER_SASL_PASSWORD="not-the-password")
        product.ingest(call("c", "C: My bill is wrong."))
        product.drain()
        assert product.profile("crm-1")["interaction_count"] == 1
        assert refused.wait() == 1
        assert "authentication" in refused.log.read_text().lower()
        assert "not-the-password" not in refused.log.read_text()
    finally:
        product.close()
        broker.stop()
