import pytest

from memorybank.errors import MbError
from memorybank.words.secrets import redact, refuse_secrets
from tests.support import tokens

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
    "Stored password: argon2id with a salt",
    "Password: PBKDF2-HMAC-SHA256 with 600k rounds",
    "Password: bcrypt12",
    "Design token: color-primary500",
    "Design token: primary500",
    "Token: spacing-large200",
    "The token is base64url",
    "Secret: AES-256-GCM",
    "API key: OPENAI_API_KEY_2",
    "API_KEY=your_key_here_123",
    "token = config.oauth2Token",
    "token: oauth2AccessToken",
    "Secret: ./certs/server2024.pem",
    "Password: 1Password has it",
    "Password: 12-character minimum",
    "Tests pass: 120of120",
    "CACHE_KEY=user123profile",
    "GITHUB_TOKEN=ghp_" + "x" * 36,
    "postgres://postgres:postgres@localhost/app",
    "The file begins -----BEGIN RSA " + "PRIVATE KEY----- and is kept in the vault.",
    "Token limit: 128000",
]


@pytest.mark.parametrize("secret", SECRETS)
def test_a_credential_is_refused_unechoed_and_redacted(secret):
    with pytest.raises(MbError) as refusal:
        refuse_secrets("fine", f"It is {secret} now")
    assert secret[-10:] not in refusal.value.message + refusal.value.hint
    assert redact(f"It is {secret} now") == "It is [REDACTED] now"


@pytest.mark.parametrize(
    "context",
    [
        "DB_PASSWORD={}",
        "DB_PASS={}",
        "export STRIPE_KEY='{}'",
        "SECRET_KEY_BASE = {}",
        '"api_key": "{}"',
        "**API key:** {}",
        "- **Password**: `{}`",
        "Password (staging): {}.",
        "API key for staging: {}",
        "| Admin password | {} |",
        "The password is {}, for now",
        "mysql --password {} app",
        "<password>{}</password>",
        "AccountKey={};EndpointSuffix=core",
        "密码：{}",
        "curl -u admin:{} localhost",
        "postgres://app:{}@db/main",
        "Authorization: Bearer {}",
    ],
)
def test_a_value_is_a_credential_by_where_it_stands(context):
    assert redact(context.format("k3Jd92hfLq0sPz71xY")) == context.format("[REDACTED]")


@pytest.mark.parametrize("text", HARMLESS)
def test_ordinary_text_passes(text):
    assert redact(text) == text


@pytest.mark.parametrize(
    "value", ["admin123", "Summer2024!", "P@ssw0rd", "my-dog-rex2019", "qWeRtYzXcVbNmAsD"]
)
def test_a_password_that_a_person_made_up_is_one_too(value):
    assert redact(f"Password: {value}") == "Password: [REDACTED]"


@pytest.mark.parametrize(
    "piece", ["password", "token: ", "a://b:", "-----BEGIN " + "PRIVATE KEY-----", "sk-", "eyJ"]
)
def test_a_long_run_of_near_misses_is_left_alone(piece):
    assert redact(piece * 5000) == piece * 5000


def test_what_was_typed_by_hand_is_masked_in_context_and_named_by_status(project):
    key = "-----BEGIN " + "PRIVATE KEY-----\n" + ("MIIEowQ7" * 8 + "\n") * 25 + "-----END PRIVATE KEY-----"
    text = (
        f"# Tech\n\n## Next Steps\n\n- Sign in with {SECRETS[1]} today\n\n**Password:** `ab12cd`\n\n{key}\n"
    )
    project.put("activeContext.md", text)
    for budget in (60, 200, 600, 5000):
        report = project.json("context", "--budget", budget)
        assert report["tokens"] == tokens(report["text"]) <= budget
        assert not any(secret in report["text"] for secret in (SECRETS[1], "ab12cd", "MIIEow"))
    assert "Sign in with [REDACTED] today" in report["text"]
    assert "Sign in with [REDACTED] today" in project.mb("hook", "claude", "start", stdin="{}").out
    status = project.json("status")
    assert [found["line"] for found in status["warnings"] if found["code"] == "credential"] == [5, 7, 9]
    assert SECRETS[1] not in str(status)
