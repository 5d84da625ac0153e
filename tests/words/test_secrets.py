import pytest

from memorybank.errors import MbError
from memorybank.words.secrets import redact, refuse_secrets

# Joined here so that no scanner takes this file for a leak.
SECRETS = [
    "AKIA" + "Q7" * 8,
    "ghp_" + "a1B2" * 9,
    "sk-" + "proj-" + "Zx9" * 12,
    "xoxb" + "-1234567890-abcdefghij",
    "eyJ" + "hbGciOiJIUzI1.eyJzdWIiOiIxMjM0.c2lnbmF0dXJl",
    "-----BEGIN RSA " + "PRIVATE KEY-----\nMIIEow\n-----END RSA PRIVATE KEY-----",
]
HARMLESS = [
    "Fixed in 3f786850e387550fdab836ed7e6dc881de23001b",
    "The id is 123e4567-e89b-12d3-a456-426614174000",
    "Set API_KEY=$OPENAI_API_KEY, or token: os.environ['TOKEN2']",
    "password: required",
    "max_tokens = 40000000",
    "The task-scheduler-for-the-nightly-jobs uses sk-learn",
    "postgres://app:${PASSWORD}@db/main",
    "Use Bearer authentication everywhere",
    "Count each token: o200k_base",
    "Refresh token: rotates-every-24h",
]


@pytest.mark.parametrize("secret", SECRETS)
def test_a_credential_is_refused_unechoed_and_redacted(secret):
    with pytest.raises(MbError) as refusal:
        refuse_secrets("fine", f"It is {secret} now")
    assert secret[-10:] not in refusal.value.message + refusal.value.hint
    assert redact(f"It is {secret} now") == "It is [REDACTED] now"


@pytest.mark.parametrize(
    "context", ["DB_PASSWORD={}", '"api_key": "{}"', "postgres://app:{}@db/main", "Authorization: Bearer {}"]
)
def test_a_value_is_a_credential_by_where_it_stands(context):
    assert redact(context.format("k3Jd92hfLq0sPz71xY")) == context.format("[REDACTED]")


@pytest.mark.parametrize("text", HARMLESS)
def test_ordinary_text_passes(text):
    assert redact(text) == text
