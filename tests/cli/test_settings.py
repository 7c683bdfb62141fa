"""Settings from a file, variables and flags, in this process."""

import re

import pytest

from wespoke.settings import BadSettings, load_settings


@pytest.mark.parametrize(
    ("name", "form"),
    [
        ("AGENTS_BILLING_MEMORY", """WESPOKE_AGENTS='{"billing": {"memory": false}}'"""),
        ("AGENTS__BILLING__NEVER_STORE", "WESPOKE_AGENTS='{"),
        ("MASKING_POLICY_EMAIL", """WESPOKE_MASKING_POLICY='{"EMAIL": "mask"}'"""),
        ("INPUT_DEFAULTS_SPACE", """WESPOKE_INPUT_DEFAULTS='{"space": "acme"}'"""),
        ("SCOPE_POOLS_CARE", "WESPOKE_SCOPE_POOLS='{"),
        ("INPUT_COLUMNS_TEXT", "WESPOKE_INPUT_COLUMNS='{"),
        ("API_TWILIO_SECRETS_0", "WESPOKE_API_TWILIO_SECRETS='["),
    ],
)
def test_a_variable_for_part_of_a_table_is_refused_with_the_form_that_works(name, form):
    with pytest.raises(BadSettings, match=re.escape(form)) as refusal:
        load_settings(environment={f"WESPOKE_{name}": "hunter2"})
    assert "hunter2" not in str(refusal.value)


def test_whole_tables_and_the_variables_of_other_programs_are_not_refused():
    variables = {
        "WESPOKE_AGENTS": '{"billing": {"memory": false}}',
        "WESPOKE_MASKING_ALLOW_PATTERNS": '["A-1"]',
        "WESPOKE_API_KEY": "the client's",
        "WESPOKE_API_SERVICE_HOST": "from Kubernetes",
    }
    settings = load_settings(environment=variables)
    assert (settings.agents, settings.masking.allow_patterns) == ({"billing": {"memory": False}}, ("A-1",))


def test_a_path_may_start_at_the_home_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    (tmp_path / "s.toml").write_text(
        'data = "~/x"\nbroker.ssl_ca_file = "~/x"\ntagger.folder = "~/x"\nmasking.ner_model = "~/x"\n'
        'secret = "~/x"\ninput.schema_registry = {url = "http://127.0.0.1", "ssl.ca.location" = "~/x"}'
    )
    variables = {"WESPOKE_CONFIG": "~/s.toml", "WESPOKE_EMBEDDING_FOLDER": "~/x"}
    found = load_settings(environment=variables)
    paths = {found.data, found.broker.ssl_ca_file, found.tagger.folder, found.embedding.folder}
    paths |= {found.masking.ner_model, found.input.schema_registry["ssl.ca.location"]}
    assert (paths, found.secret) == ({str(tmp_path / "x")}, "~/x")

    (tmp_path / "~" / "x").mkdir(parents=True)
    assert load_settings(environment=variables).data == "~/x"


@pytest.mark.parametrize("number", ["inf", "nan", "1e300", "99999999999999"])
@pytest.mark.parametrize(
    "name",
    [
        "memory.message_days",
        "memory.half_life_days",
        "broker.retention_hours",
        "broker.partitions",
        "cadence.idle_minutes",
        "llm.timeout_seconds",
    ],
)
def test_a_number_beyond_any_use_is_a_bad_setting(name, number):
    with pytest.raises(BadSettings, match=f"Bad setting: .*{name}"):
        load_settings(environment={"WESPOKE_" + name.replace(".", "_").upper(): number})


@pytest.mark.parametrize("name", ["MEMORY_MESSAGE_DAYS", "MEMORY_ANONYMOUS_DAYS", "BROKER_RETENTION_HOURS"])
def test_a_period_must_fit_the_calendar(name):
    load_settings(environment={f"WESPOKE_{name}": "999999"})
    with pytest.raises(BadSettings):
        load_settings(environment={f"WESPOKE_{name}": "99999999"})


@pytest.mark.parametrize("url", ["127.0.0.1:19630", "", "http://127.0.0.1:19630,127.0.0.1:19631"])
def test_a_schema_registry_needs_a_whole_url(url):
    with pytest.raises(BadSettings, match="http://"):
        load_settings(environment={}, input={"schema_registry": {"url": url}})
