import io

import pytest

from ghostpaw_core.caller import Caller
from ghostpaw_core.text.secrets import MASK, looks_secret, mask_secrets
from tests.core.notebook import PRODUCT, TRANSFER, edit_note

# Made up, and joined here, so that no scanner takes this file for a leak.
RANDOM = "q7Zk2Lm9Xw4Tb8Rn" + "1Vc6Yh3Jd5Fg0PsAe2Uo"
SECRETS = [
    ("The deploy key is {}.", "ghp_" + RANDOM),
    ("Use {} for the API", "sk-ant-" + "api03-" + RANDOM),
    ("id {} in us-east-1", "AKIA" + "Q7ZK2LM9XW4TB8RN"),
    ("Stripe: {}", "sk_live_" + RANDOM[:24]),
    ("Slack bot {}", "xoxb-" + "1234567890-1234567890-" + RANDOM[:24]),
    ("Post to https://hooks.slack.com/services/{}", "T0123/B0456/" + RANDOM[:24]),
    ("Session {} works", "eyJhbGciOiJIUzI1NiJ9." + "eyJzdWIiOiIxMjM0In0." + RANDOM),
    ("postgres://app:{}@db.example.com/app", "s3cr@t"),
    ("curl -H 'Authorization: Bearer {}'", RANDOM),
    ("AWS_SECRET_ACCESS_KEY={}", "wJalr/" + RANDOM),
    ('{{"apiKey": "{}"}}', RANDOM),
    ("The API token for the staging cluster is {}, says Ana.", "9f8e7d6c5b4a39281706f5e4d3c2b1a0"),
    ("The staging password is {}.", "hunter2"),
    ("Log in as admin with password {}", "Tr0ub4dor&3"),
    ("The wifi passphrase is '{}'.", "correct horse battery staple"),
    ("DB_PASSWORD={}", "swordfish"),
    ("The wifi password is {}.", "sunshine"),
    ("The deploy token is {}", "tok_12345"),
    ("Das Passwort ist {}", "Sommer2024!"),
    ("-----BEGIN RSA PRIVATE" + " KEY-----\n{}-----END RSA PRIVATE KEY-----", RANDOM + "\n"),
]
HARMLESS = [
    "Never commit secrets, tokens or passwords.",
    "The password is stored in 1Password.",
    "The password is optional. The old password was invalid.",
    "The token is RS256-signed; the cache key is user_12345.",
    "The password is required and case-sensitive.",
    "Passwords are hashed with argon2id; the password is SHA-256 hashed.",
    "The API key is in `.env`, as OPENAI_API_KEY.",
    "The password is `DB_PASSWORD`.",
    "export GITHUB_TOKEN=$(gh auth token)",
    "password=<your password> or password=${PASSWORD}",
    "postgres://user:password@localhost/app",
    "The token limit is 200000, and the primary key is customer_account_id.",
    "The fix is in commit 9f8e7d6c5b4a39281706f5e4d3c2b1a09f8e7d6c.",
    "Send a Bearer authentication-scheme header.",
    "Use sk-learn-compatible-estimators and npm_config_registry_override.",
    "api_key = os.environ['SERVICE_V2_KEY']",
    "OPENAI_API_KEY=sk-xxxxxxxxxxxxxxxxxxxxxxxx",
]


@pytest.mark.parametrize(("around", "secret"), SECRETS)
def test_a_secret_is_masked_and_the_rest_stays(around, secret):
    assert looks_secret(around.format(secret))
    assert mask_secrets(around.format(secret)) == around.format(MASK)
    assert not looks_secret(around.format(MASK))


@pytest.mark.parametrize("text", HARMLESS)
def test_talk_about_secrets_is_none(text):
    assert mask_secrets(text) == text


def test_a_write_warns_without_repeating_it_and_the_brief_masks_it(db):
    reply = edit_note.handler(db, {"action": "add", "note": {"title": "The password is hunter2"}})
    [warning] = reply["warnings"]
    assert warning["code"] == "possible_secret"
    assert "note.title" in warning["message"]
    assert "hunter2" not in warning["message"]
    assert PRODUCT.brief(db, 4000, Caller.COMMAND).endswith(f"- The password is {MASK}")


def test_an_import_names_the_line(db):
    file = io.BytesIO(b"Buy milk\nThe password is hunter2\nCall Sam\n")
    report = TRANSFER.import_file(db, file, format="lines")
    assert [(each.line, each.code) for each in report.warnings] == [(2, "possible_secret")]
