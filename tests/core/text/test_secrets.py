import io
import time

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
    # Tab-separated and comma-separated tables.
    ("host\tuser\tpassword\ndb1\tana\t{}", "swordfish"),
    ("User\tPassword\tNote\r\n\t{}\t\r\n", "Sommer2024!"),
    ("user\tpassword\tdomain\nana\t-\tlocal\nbo\t{}\tlocal", "hunter2"),
    ("Host\tdb1\nPassword\t{}\nUser\tana", "swordfish"),
    ("Service\tAPI key\nmaps\t{}", RANDOM),
    ("url, username, password\nhttps://example.org, ana, {}", "hunter2"),
    ("url,username,password\nhttps://example.org,ana,{}", "hunter2"),
    ('name,note,password\nana,"a, ""b""",{}', "hunter2"),
    ('name,note,password\nana,"a, b",-\nbo,c,{}', "hunter2"),
    ("name;password;url\r\nana;{};example.org", "hunter2"),
    # Formats of their own.
    ("db.example.org:5432:shop:ana:{}", "swordfish"),
    ("echo '*:*:*:postgres:{}' >> ~/.pgpass", r"a\:b9"),
    ("Cookie: theme=dark; session={}; lang=en-US", "abc123def"),
    ("curl -H 'cookie: sid={}' host", RANDOM),
    ("curl -b 'sid={}' host", "s%3A" + RANDOM),
    ("< Set-Cookie: id={}; Domain=shop24.example.org; HttpOnly", "a3fWa99"),
    ('{{"Cookie": "sid={}"}}', RANDOM),
    ("**PIN:** {}", "4821"),
    ("The PIN for the office door is {}.", "482193"),
    ("SIM_PIN={}", "0042"),
    ("Use PIN {} at the gate", "4821"),
    ("| Card | PIN |\n|---|---|\n| Visa | {} |", "4821"),
    ("Passphrase: {}\nUser: ana", "correct horse battery staple"),
    ("The backup passphrase is {}. Keep it.", "purple monkey dishwasher"),
    ("GPG_PASSPHRASE={}", "seven blue whales sing"),
    ("**Password:** {}", "correct horse battery staple"),
    # Emphasis and code.
    ("**Password:** `{}`", "swordfish"),
    ("- **Admin password**: {}", "hunter2"),
    ("__Password:__ {}\nUser: ana", "swordfish"),
    ("Password: **{}**.", "hunter2"),
    ("Password: _{}_", "hunter2"),
    ("**Password: {}**", "hunter2"),
    ("The *password* is **`{}`**", "open sesame"),
    ("`DB_PASSWORD`:   `{}`", "$uper$ecret"),
    ("**Password (staging):** {}", "hunter2"),
    ("**Password** – {}", "hunter2"),
    ("<b>Password:</b> <code>{}</code>", "hunter2"),
    ("**API key:** `{}`", RANDOM),
    ("password    = {}", "swordfish"),
    # Short labels, variables, code and markup.
    ("user: ana, pass: {}", "hunter2"),
    ("DB_PW={}", "Tr0ub4dor&3"),
    ("DB_PASSWORD_STAGING={}", "swordfish"),
    ("SECRET_KEY_BASE={}", RANDOM),
    ("JWT_SECRET={}", "swordfish"),
    ("secret: '{}'", "Tr0ub4dor&3"),
    ("token={} and more", RANDOM * 100),
    ("- name: DB_PASSWORD\n  value: {}", "hunter2"),
    ('{{"name": "API_TOKEN", "value": "{}"}}', RANDOM),
    ("<password>{}</password>", "hunter2"),
    ("<td>Password</td><td>{}</td>", "hunter2"),
    ("define('DB_PASSWORD', '{}');", "hunter2"),
    ('os.environ["DB_PASSWORD"] = "{}"', "hunter2"),
    ('password: str = "{}"', "hunter2"),
    ("https://{}@git.example.com/a/b", RANDOM),
    # Sentences, and other languages.
    ("**Login:** ana@example.com / {}.", "hunter2"),
    ("Credentials: `admin` / `{}`", "Tr0ub4dor&3"),
    ("Use {} as the password.", "hunter2"),
    ("The password we use on staging is {}", "hunter2"),
    ("Le mot de passe de la base est {}", "hunter2"),
    ("Mot de passe\u00a0: {}", "hunter2"),
    ("Wachtwoord: {}", "hunter2"),
    ("Пароль от базы: {}", "hunter2"),
    ("パスワードは {} です", "hunter2"),
    # Tables.
    ("| Password | {} |", "hunter2"),
    ("| **DB password** | `{}` (rotated monthly) |", "open sesame"),
    ("|User|ana|\n|-|-|\n|Password|{}|", "swordfish"),
    ("| API key | {} | Ask Ana |", RANDOM),
    ("| Setting | Test | Live |\n|---|---|---|\n| Password | none | **{}** |", "hunter2"),
    ("| Host | Password | Notes |\n|:--|---|---|\n| a | - | x |\n| db1 | {} | web01a |", "hunter2"),
    ("Host | Token\r\n--- | ---\r\nci | `{}`\r\n", RANDOM),
    ("| Host | Password |\n|---|---|\n|  | {} |", r"hun\|ter2"),
    ("Staging — Setting: Password; Value: {}", "swordfish"),
    ("Setting: **Password**; Test: none; Live: {}; Owner: Ana", "hunter2"),
    # Below the label.
    ("Password:\n{}\nUser: ana", "hunter2"),
    ("The password for the staging database is:\r\n\r\n    {}\r\n", "swordfish"),
    ("**Password:**\n```text\n{}\n```", "swordfish"),
    ("## API key\n\n```\n{}\n```", RANDOM),
    ("### Root password\n{}", "Tr0ub4dor&3"),
    ("- Password:\n  - `{}` until May", "hunter2"),
    ("password: |\n  {}\n", "hunter2"),
    # Command lines.
    ("mysql -u root -p{} shop", "Tr0ub4dor&3"),
    ("Run `/usr/bin/mysqldump -h db -p'{}' shop`.", "open sesame"),
    ("mysql --password={}", "swordfish"),
    ("curl -u admin:{} https://example.com", "swordfish"),
    ('curl -X POST \\\n  -d \'{{"a":\n1}}\' \\\n  --user "ana@example.com:{}" x', "hunter2"),
    ("curl -sSu ana:{} x", "s3cr3t"),
    ("sshpass -p {} ssh -p 2222 host", "hunter2"),
    ("redis-cli -h cache -a {} ping", "swordfish"),
    ("docker login -u ana -p {} registry.example.com", "swordfish"),
    ("echo {} | docker login -u ana --password-stdin", "swordfish"),
    ("mongosh -u ana -p {}", "swordfish"),
    ("sqlcmd -S db -U sa -P '{}'", "Str0ng!"),
    ("ldapsearch -x -D cn=admin -w {}", "swordfish"),
    ("smbclient //nas/share -U ana%{}", "swordfish"),
    ("openssl pkcs12 -passin pass:{}", "swordfish"),
    ("htpasswd -bc .htpasswd ana {}", "swordfish"),
    ("sqlplus scott/{}", "tiger"),
    ("CREATE USER app IDENTIFIED BY '{}';", "swordfish"),
]
HARMLESS = [
    "user\tpassword\tdomain\nana\t********\tlocal",
    "field\ttype\npassword\tvarchar",
    "login(user, password, host)\nconnect(first, second, third)",
    "src/app.py:1204:name:value",
    "hostname:port:database:username:password",
    "Cookie: theme=dark; lang=en-US; session=$SESSION",
    "Pin 1234 first, and pin to 2024. The pin is 13, and mapping: 4096.",
    "The passphrase is stored in the vault.",
    "Passphrase: ask the admin",
    "The passphrase is never written down.",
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
    "**Password:** see the vault. **Token:** `$CI_TOKEN`. Password: ********",
    "**Password:** *required*",
    'Set `password:` in the file, or call `input("Password: ")` and `strip` it.',
    "| User | Password | Description |\n|---|---|---|\n| ana | in the vault | Admin2024 |",
    "| password | varchar(255) | required |\n| token | string | expires2030 |",
    "| Password | Bitwarden |\n| Password policy | 12chars |\n| Password | 2026-01-05 |",
    "| Key | Value |\n|---|---|\n| timeout30s | 30 |",
    "| Host | Password |\n|---|---|\n\n| web01a | web02b |",
    "cat log | grep password | sha256sum",
    "password:\n  type: string\npassword:\n  minLength: 12",
    "Reset the password:\n```sh\nmanage.py changepassword user1\n```",
    "## Password\n\nOverview\n",
    "DB_PASSWORD=\nDB_PORT=5432",
    "mysql -u root -p shop && mysql -P3306 -p$MYSQL_PWD; mkdir -pv out",
    "find /var/lib/mysql -print; docker run --name mongo -p 27017:27017 mongo",
    'curl -u "$USER:$TOKEN" x; curl -u user:password x; curl -u ana https://example.com:8443',
    "curl example.com | docker run -u 1000:1000 app",
    "sshpass -e ssh -p 2222 host",
    "Das Passwort ist abgelaufen. Le mot de passe est obligatoire.",
    "password = user_password\nclient_secret = clientSecret",
    "PASSWORD_HASHER=argon2id\nPASSWORD_RESET_TIMEOUT=259200",
    "Tests pass: 120/120. First pass: tokenize2",
    'fields = ["password", "username"]',
    "Login: google / oauth2. Use scrypt64 as the password hash.",
    "The secret is RS256-signed. Secret: db-creds-v2",
]


@pytest.mark.parametrize(("around", "secret"), SECRETS)
def test_a_secret_is_masked_and_the_rest_stays(around, secret):
    assert looks_secret(around.format(secret))
    assert mask_secrets(around.format(secret)) == around.format(MASK)
    assert not looks_secret(around.format(MASK))


@pytest.mark.parametrize("text", HARMLESS)
def test_talk_about_secrets_is_none(text):
    assert mask_secrets(text) == text


@pytest.mark.parametrize(
    "piece",
    [
        *["password ", "key=", "password:\n", "password for a ", "**password", "password: '"],
        *[
            ": password; ",
            "| password ",
            "|",
            "|-",
            "| password | *a\n",
            " ",
            "\n",
            "Bearer a.",
            "a.",
        ],
        *["mysql -p", "curl -u ", 'curl " -', "curl -u a", "echo a | ", "htpasswd -b "],
        *[',"', ',"a""', "a;password\n"],
        *["password\t", "a,password\n", "a:5432:", "Cookie: a=b;", "PIN for ", "passphrase: a "],
    ],
)
def test_the_time_grows_in_step_with_the_length(piece):
    def seconds(length):
        text = "Bearer password | curl -u " + piece * (length // len(piece)) + "1|"
        start = time.process_time()
        mask_secrets(text)
        return time.process_time() - start

    assert seconds(80_000) < 20 * seconds(10_000) + 0.05


def test_a_confirmed_write_warns_without_repeating_it_and_the_brief_masks_it(db):
    note = {"title": "The password is hunter2"}
    reply = edit_note.handler(db, {"action": "add", "note": note, "keepSecret": True})
    [warning] = reply["warnings"]
    assert warning["code"] == "possible_secret"
    assert "note.title" in warning["message"]
    assert "hunter2" not in warning["message"]
    assert PRODUCT.brief(db, 4000, Caller.COMMAND).endswith(f"- The password is {MASK}")


def test_an_import_names_the_line(db):
    file = io.BytesIO(b"Buy milk\nThe password is hunter2\nCall Sam\n")
    report = TRANSFER.import_file(db, file, format="lines")
    assert [(each.line, each.code) for each in report.warnings] == [(2, "possible_secret")]
