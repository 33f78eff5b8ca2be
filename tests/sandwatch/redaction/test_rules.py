"""In each sample, § stands for the secret."""

import base64
import re

import pytest

from sandwatch.redaction import Redactor, kind_label, rotation_advice

MARKER = re.compile(r"\[redacted:\w+:[0-9a-f]{16}\]")
HEX = "0123456789abcdef"

# These hold even for a password that is a plain word.
PASSWORDS = [
    "mysql -u root -p§ shop",
    "mysqldump -e 'a; b' -p'§' shop > dump.sql",
    "PGPASSWORD=§ psql -h db",
    'psql "host=db user=app password=§ dbname=shop"',
    "redis-cli -h cache -a § ping",
    "sshpass -p '§' ssh -p 22 deploy@host",
    "docker login -u ci -p § registry.example",
    "echo § | docker login -u ci --password-stdin",
    "echo '§' | sudo -S apt-get update",
    "echo 'deploy:§' | chpasswd",
    "curl -s 'https://api.example/?a=1&b=2' \\\n  -u deploy:§",
    "openssl pkcs12 -export -passout pass:§ -out a.p12",
    "openssl enc -aes-256-cbc -k § -in a",
    "htpasswd -bc .htpasswd deploy §",
    "ldapsearch -x -D cn=admin -w § -b dc=example",
    "mongosh -u app -p § --authenticationDatabase admin",
    "az login --service-principal -u app -p § --tenant t",
    "kubectl create secret generic db --from-literal=url=§",
    "zip -r -P § out.zip docs",
    "7z a -p§ out.7z docs",
    "keytool -list -storepass § -keystore a.jks",
    "smbclient //files/share -U 'deploy%§'",
    "sqlcmd -S db -U sa -P §",
    "sqlplus app/§@db",
    "rabbitmqctl add_user app §",
    "net user deploy § /add",
    'ConvertTo-SecureString "§" -AsPlainText -Force',
    "tool --db-password § --verbose",
    "tool --password=§",
    "java -Dspring.datasource.password=§ -jar app.jar",
    "machine api.example\n  login ci\n  password §\n",
    "db.example:5432:shop:app:§\n",
    "[pypi]\nusername = ci\npassword = §\n",
    "https://ci:§@git.example\n",
    "requirepass §",
    "ENV DB_PASSWORD §",
    "db:\n  password: §\n  port: 5432",
    "env:\n- name: DB_PASSWORD\n  value: §\n",
    "data:\n  url: §\nkind: Secret\n",
    '{"name": "DB_PASSWORD", "value": "§"}',
    "<server><password>§</password></server>",
    '<add key="DbPassword" value="§" />',
    "<property><name>db.password</name><value>§</value></property>",
    'variable "db_password" {\n  type = string\n  default = "§"\n}',
    "$config['db_password'] = '§';",
    "'password' => '§',",
    'password: str = "§"',
    'dbPassword := "§"',
    "DB_PASSWORD=${DB_PASSWORD:-§}",
    "CREATE USER app IDENTIFIED BY '§';",
    "create user app identified by '§';",
    "ALTER ROLE app WITH PASSWORD '§';",
    "INSERT INTO users (name, password) VALUES ('app', '§');",
    "user,password,role\napp,§,admin\n",
    "Server=db;User Id=sa;Password=§;Encrypt=true",
    "Driver={SQL};Uid=sa;Pwd={§};",
    "jdbc:mysql://db/shop?user=app&password=§&ssl=true",
    "jdbc:oracle:thin:app/§@db:1521/shop",
    "app:§@tcp(db:3306)/shop",
    "requests.get(url, auth=('ci', '§'))",
    'The password is "§".',
    "mount -o username=app,password=§,vers=3.0",
    "define('DB_PASSWORD', '§');",
    'ds.setPassword("§");',
    "process.env.DB_PASSWORD || '§'",
    "{user: 'app', pass: '§'}",
    "fastcgi_param DB_PASSWORD §;",
    "    storePassword '§'",
    "user app\npassword §\n",
    "stats auth admin:§",
    "WIFI:T:WPA;S:Office;P:§;;",
    "::add-mask::§",
    'props.put("password", "§");',
    "cy.get('[name=password]').type('§')",
    "PRAGMA key = '§';",
    "crypto isakmp key § address 192.0.2.7",
    "<auth-user-pass>\napp\n§\n</auth-user-pass>",
    "127.0.0.1:6379> AUTH §",
    'ssh.connect("db", 22, "root", "§")',
]
# These need the mix of characters that tells a password from prose or code.
MIXED_PASSWORDS = [
    "The password is §.",
    "the password for the staging database is § and it expires soon",
    "I reset the password to §",
    "tool create -u admin -p § -r Admin",
    "tool corp/app:§@192.0.2.7",
    "| password | § |",
    "Credentials: admin / §",
    "    password = §",
    "A temporary password is generated for root@localhost: §",
    "$ cat /run/secrets/db_password\n§\n",
    'if (password === "§") {',
]
TOKENS = [
    "Authorization: Bearer §",
    "Authorization: Token §",
    "X-Api-Key: §",
    "PRIVATE-TOKEN: §",
    "Cookie: theme=dark; sid=§; lang=en",
    "Set-Cookie: app=§; Path=/; HttpOnly",
    "//registry.example/:_authToken=§",
    "users:\n- name: ci\n  user:\n    token: §\n",
    "    client-key-data: §",
    "https://§@git.example/repo.git",
    "https://maps.example/geocode?key=§&q=1",
    "aws configure set aws_secret_access_key §",
    "Your API key is §.",
    "SECRET_KEY_BASE=§",
    "ACME_KEY=§",
    "cargo login §",
    "the token is invalid: §",
    'Client(account_sid, "§")',
    "Invalid API key provided: §.",
    "https://app.example/reset-password/§",
    'key = "§"  # pragma: allowlist secret',
]
HARMLESS = [
    "mysql -u root -p shop",
    "docker run -p 8080:80 -u 1000:1000 nginx",
    "ssh -p 2222 deploy@host && mkdir -p build",
    "curl -u $USER:$PASSWORD https://api.example",
    "password = self.password",
    "DB_PASSWORD=%DB_PASSWORD%",
    "existingSecret: postgres-auth",
    '"Key": "reports/1c5b4446-1721-463a-be4f-3bafd4dfd554.csv"',
    'api_key = os.environ["API_KEY"]',
    'Password string `json:"password"`',
    "cache key: linux-4bf92f3577b34da6a3ce929d0e0e4736",
    "postgresql://user:password@host/db",
    "send the password localhost:3000",
    "connect(user=user, password=password)",
    "password: str | None = None",
    "password: ${{ secrets.DB_PASSWORD }}",
    "DB_PASSWORD=<your-password>",
    "DB_PASSWORD=********",
    "DB_PASSWORD=\nDB_HOST=db",
    'print("Password: ", end="")',
    '{"password": "Enter your password"}',
    "The password is incorrect.",
    "PASSWORD_MIN_LENGTH=12 password_file=/run/secrets/db PWD=/srv/app",
    'fields = ["password", "username"]',
    "usage: tool --password PASSWORD",
    "--- PASS: TestLogin (0.01s)",
    "max_tokens=4096 input_tokens=1234567 token_type=bearer",
    "postgresql://app:${PASSWORD}@db:5432/shop",
    "https://example.org:8443/users/@me",
    "PWD=/tmp/aB3xK9q2Zw",
    "root:x:0:0:root:/root:/bin/bash",
    "session=1c5b4446-1721-463a-be4f-3bafd4dfd554 trace_id=4bf92f3577b34da6a3ce929d0e0e4736",
    "took 0.4111111111111111 seconds",
]


def assert_only_the_secret_goes(redactor, sample, secret):
    text, found = redactor.redact_text(sample.replace("§", secret))
    assert MARKER.sub("§", text) == sample
    assert [finding.fingerprint for finding in found] == [redactor.fingerprint(secret)]
    return found[0]


@pytest.mark.parametrize("sample", PASSWORDS + MIXED_PASSWORDS)
def test_a_password_is_replaced_whole_and_alone(redactor, sample, password):
    assert_only_the_secret_goes(redactor, sample, password)


@pytest.mark.parametrize("sample", PASSWORDS)
def test_a_plain_word_is_a_password_where_the_context_is_sure(redactor, sample):
    assert_only_the_secret_goes(redactor, sample, "marmalade")


@pytest.mark.parametrize(
    "secret", ["<Fm#j07-AzE/t", "$O@&/c^RlK4Fi#", "vo[-j!D[k8pHx)", "=V5yQ/%Cq$^rI"]
)
def test_a_generated_password_is_not_mistaken_for_code(redactor, secret):
    assert_only_the_secret_goes(redactor, "A=1\nDB_PASSWORD=§\n", secret)
    assert_only_the_secret_goes(redactor, '{"password": "§"}', secret)


@pytest.mark.parametrize(
    "sample", ["DB_PASSWORD=§", "postgresql://postgres:§@db/shop", "mysql -uroot -p§ -e 'a'"]
)
def test_the_word_password_is_one_when_an_account_is_given_it(redactor, sample):
    _, (found,) = redactor.redact_text(sample.replace("§", "password"))
    assert found.fingerprint == redactor.fingerprint("password")


@pytest.mark.parametrize(
    ("sample", "inside"),
    [
        ('docker run -e "SA_PASSWORD=§" db', " "),
        ("Server=db;Password=§;Encrypt=true", " "),
        ("postgres://app:§@db:5432/shop", "@a/"),
    ],
)
def test_a_password_goes_whole_though_it_holds_a_delimiter(redactor, sample, inside, password):
    assert_only_the_secret_goes(redactor, sample, f"{password}{inside}more")


@pytest.mark.parametrize("sample", TOKENS)
def test_a_token_with_no_shape_is_known_by_its_context(redactor, sample, made_up):
    assert_only_the_secret_goes(redactor, sample, made_up(32))
    assert_only_the_secret_goes(redactor, sample, made_up(40, HEX))


@pytest.mark.parametrize("text", HARMLESS)
def test_look_alikes_are_left_alone(redactor, text):
    assert redactor.redact_text(text) == (text, [])


@pytest.mark.parametrize(
    ("kind", "prefix", "length"),
    [
        ("sandwatch_token", "swu_", 40),
        ("sandwatch_token", "sws_", 40),
        ("sandwatch_token", "swe_", 40),
        ("sandwatch_token", "swl_", 40),
        ("webhook_secret", "whsec_", 32),
        ("github_token", "gho_", 36),
        ("github_token", "ghp_", 80),
        ("gitlab_token", "glpat-", 20),
        ("gitlab_token", "GR1348941", 20),
        ("anthropic_key", "sk-ant-api03-", 95),
        ("stripe_key", "rk_live_", 99),
        ("google_api_key", "AIza", 35),
        ("replicate_token", "r8_", 37),
        ("api_key", "acme_live_", 32),
    ],
)
def test_a_vendors_token_is_known_by_its_shape(redactor, made_up, kind, prefix, length):
    found = assert_only_the_secret_goes(redactor, "saw § there", prefix + made_up(length))
    assert found.kind == kind


def test_a_runner_token_goes_with_its_root_hash(redactor, made_up):
    assert_only_the_secret_goes(redactor, "saw § there", f"swr_{made_up(40)}_{made_up(64, HEX)}")


def test_a_password_hash_is_replaced(redactor, made_up):
    hashed = f"$6${made_up(16)}${made_up(86)}"
    assert_only_the_secret_goes(redactor, "root:§:19000:0:99999:7:::", hashed)


@pytest.mark.parametrize("sample", ["Authorization: Basic §", '{"auths": {"r": {"auth": "§"}}}'])
def test_a_basic_pair_has_its_passwords_fingerprint(redactor, sample, password):
    pair = base64.b64encode(f"ci:{password}".encode()).decode()
    text, (found,) = redactor.redact_text(sample.replace("§", pair))
    assert MARKER.sub("§", text) == sample
    assert found.fingerprint == redactor.fingerprint(password)


@pytest.mark.parametrize(
    "change",
    [
        lambda key: key,
        lambda key: key.replace("\n", "\r\n"),
        lambda key: key.replace("\n", "\\n"),
        lambda key: key.replace("\n", " "),
        lambda key: key.replace("\n", "\n    "),
    ],
)
def test_a_private_key_has_one_fingerprint_however_it_is_wrapped(redactor, private_key, change):
    text, (found,) = redactor.redact_text(change(private_key))
    lines = private_key.splitlines()
    assert MARKER.sub("§", text) == change(f"{lines[0]}\n§\n{lines[-1]}")
    assert (found.kind, found.fingerprint) == ("private_key", redactor.fingerprint(private_key))


@pytest.mark.parametrize("part", [slice(None), slice(0, 6), slice(5, None)])
@pytest.mark.parametrize("prefix", ["", "+", "    12\t", "2026-03-02T10:15:04Z app | "])
def test_no_line_of_a_partial_or_prefixed_key_survives(redactor, private_key, part, prefix):
    lines = private_key.splitlines()[part]
    text, _ = redactor.redact_text("".join(f"{prefix}{line}\n" for line in lines))
    assert [line for line in lines if line in text] == [x for x in lines if x.startswith("--")]


@pytest.mark.parametrize(
    ("sample", "locator"),
    [
        ("export STRIPE_TOKEN=§", "STRIPE_TOKEN"),
        ("git clone https://ci:§@git.example/r", "git.example"),
        ("machine api.example login ci password §", "api.example"),
    ],
)
def test_the_locator_names_the_variable_or_host(redactor, sample, locator, token, password):
    assert assert_only_the_secret_goes(redactor, sample, token).locator == locator
    assert assert_only_the_secret_goes(redactor, sample, password).locator == locator


def test_a_locator_never_holds_a_secret(redactor, token, password):
    _, found = redactor.redact_text(
        f"{token}_PASSWORD={password} postgres://app:warehouse@warehouse"
    )
    assert len(found) == 3
    assert all(token[4:] not in f.locator and "warehouse" not in f.locator for f in found)


def test_a_locator_is_no_part_of_another_secret(redactor, token, made_up):
    secret = made_up(9) + "7"
    _, found = redactor.redact_text(f"password={secret} then {secret}: {token}")
    assert [finding.locator for finding in found] == ["password", "password", ""]
    _, found = redactor.redact_json({"key": made_up(32), "value": token})
    assert [finding.locator for finding in found] == ["key", ""]


def test_a_card_number_needs_its_checksum_and_can_be_switched_off(redactor):
    number = "4" + "1" * 15
    grouped = " ".join(re.findall("....", number))
    assert assert_only_the_secret_goes(redactor, "paid with §.", grouped).kind == "card_number"
    assert redactor.fingerprint(grouped) == redactor.fingerprint(number)
    assert redactor.redact_text(number[:-1] + "2")[1] == []
    assert Redactor(b"k", card_numbers=False).redact_text(number)[1] == []


@pytest.mark.parametrize(
    "value",
    ["analyst@example.org", "+44 20 7946 0958", "078-05-1120", "GB82 WEST 1234 5698 7654 32"],
)
def test_personal_data_goes_only_when_asked(redactor, value):
    found = assert_only_the_secret_goes(Redactor(b"k", personal_data=True), "see § now", value)
    assert rotation_advice(found.kind) is None
    assert redactor.redact_text(value)[1] == []


def test_every_credential_has_a_label_and_advice():
    assert kind_label("github_token") == "GitHub token"
    assert kind_label("acme_badge") == "Acme badge"
    assert "CloudTrail" in rotation_advice("aws_access_key_id")
    assert "Groq key" in rotation_advice("groq_key")
    assert "revoke" in rotation_advice("acme_badge")
    assert rotation_advice("redaction_failed") is None
