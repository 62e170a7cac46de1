import pytest

import evalreport
from evalreport.secrets import is_secret, mask_secrets
from tests.nights import predictions


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ("ftp://me:p@ss/word@host/a.csv", "ftp://me:***@host/a.csv"),
        ("m: ftp://me:my pass@host/a.csv\nowner: a@b", "m: ftp://me:***@host/a.csv\nowner: a@b"),
        ("'ftp://me@corp:a\"b?c=d@host/a.csv'", "'ftp://me@corp:***@host/a.csv'"),
        ("https://me:pw@host/my file.csv?sig=x@y", "https://me:***@host/my file.csv?***"),
        ("https://token@host/a.csv", "https://***@host/a.csv"),
        ("see https://host/a.csv?X-Sig=a%2F&b=1, line 2", "see https://host/a.csv?***, line 2"),
        ('{m: "https://host/a?sig=1", n: https://host/b?sig=2}', '{m: "https://host/a?***", n: https://host/b?***}'),
        ("zip://a.csv::https://me:secret@host/a.zip", "zip://a.csv::https://me:***@host/a.zip"),
        ("https://host/a?sig=abc&day=${DAY}", "https://host/a?***"),
    ],
)
def test_secrets_are_masked(text, masked):
    assert mask_secrets(text) == masked


@pytest.mark.parametrize(
    "text",
    [
        "https://host:8080/a@b.csv",
        "abfs://box@account/a.csv",
        "ftp://me:${PW}@host/a?sig=${SIG}",
        "Why? a:b@c",
        "google/gemma@main, org/model@v1.2.3 and actions/checkout@v5",
        "precision/recall@10 of the db: models/ndcg@10",
        "users/jo@corp.com/preds.csv",
        "ghcr.io/org/image@sha256:12ab",
        "dsn: scott/${PW}@db:1521/orcl",
        '{cluster: "tcp://host:8786", title: a@b}',
    ],
)
def test_the_rest_is_kept(text):
    assert mask_secrets(text) == text


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ("/data/https:/me:pw@host/logo.png?sig=abc", "/data/https:/me:***@host/logo.png?***"),
        ("[data](https://host/a?X-Amz-Signature=abc).", "[data](https://host/a?***)."),
        ("https://host/a?x=0123456789abcdef0123456789", "https://host/a?***"),
        ("https://host/a#access_token=abcdef", "https://host/a#access_token=***"),
        ("Server=db;Uid=me;Pwd=abcdef;Port=1", "Server=db;Uid=me;Pwd=***;Port=1"),
        ("train --lr=0.1 --api-key=abcdef --max_tokens=1024", "train --lr=0.1 --api-key=*** --max_tokens=1024"),
        ("{'apiKey': 'a b c', 'tokenizer': 'bert'}", "{'apiKey': '***', 'tokenizer': 'bert'}"),
        ("sqlserver://db;password={a b;c};x=1", "sqlserver://db;password=***;x=1"),
        ("train --api-key abcdef --use-auth --max-tokens 9", "train --api-key *** --use-auth --max-tokens 9"),
        ("# api_key: sk-abc123def. The key: patience", "# api_key: *** The key: patience"),
        ("from scott/tiger@dbhost:1521/orcl.", "from scott/***@dbhost:1521/orcl."),
        ("scott/t!g@r@db.example.com/orcl", "scott/***@db.example.com/orcl"),
        ('jdbc:oracle:thin:scott/"a b"@//host/orcl', "jdbc:oracle:thin:scott/***@//host/orcl"),
        ("scott/tiger@(DESCRIPTION=(HOST=db))", "scott/***@(DESCRIPTION=(HOST=db))"),
        ("sqlplus -s scott/tiger@orcl", "sqlplus -s scott/***@orcl"),
        ("oracle://scott/tiger@orcl", "oracle://scott/***@orcl"),
        ("dsn=password=abcdef", "dsn=password=***"),
        ("Authorization: Bearer abcdefghijklmnopq", "Authorization: Bearer ***"),
    ],
)
def test_secrets_in_running_text_are_masked_once_and_for_all(text, masked):
    assert mask_secrets(text) == masked == mask_secrets(masked)


def test_a_link_keeps_a_plain_query_but_an_input_does_not():
    link = "https://wiki/page?id=12&tab=2"
    assert (mask_secrets(link), mask_secrets(link, every_query=True)) == (link, "https://wiki/page?***")


def test_names_that_give_a_secret_away():
    secret = "api_key apiKey OPENAI_KEY PGPASSWORD db.password HF_TOKEN client-secret AWS_SECRET_ACCESS_KEY DB_PASS SIG"
    secret += " SECRET_KEY_BASE SLACK_WEBHOOK_URL"
    plain = "max_tokens tokenizer eos_token pad_token_id num_key_value_heads author pass@k DAY PWD PARTITION_KEY monkey"
    assert [name for name in f"{secret} {plain}".split() if is_secret(name, "abcdef")] == secret.split()
    assert not is_secret("use_auth_token", "True")


@pytest.mark.parametrize("key", ["logo", "templates"])
def test_a_url_in_place_of_a_local_path_is_refused_without_its_password(key):
    config = {"task": "binary", "models": {"m": "m.csv"}, "report": {key: "smb://me:hunter22@host/brand"}}
    with pytest.raises(evalreport.InputError, match="is a URL") as refusal:
        evalreport.evaluate(config)
    assert "hunter22" not in str(refusal.value)


def test_a_database_login_reaches_no_file(tmp_path):
    about = {"source": "scott/hunter22@10.0.0.7/orcl", "dbUrl": "scott/hunter33@orcl", "weights": "google/gemma@main"}
    models = {"m": {"path": predictions(), "columns": {"prediction": "new"}, "about": about}}
    evalreport.write(evalreport.evaluate({"task": "binary", "models": models}), tmp_path, ["md"])
    assert not [file for file in tmp_path.rglob("*.*") if file.is_file() and b"hunter" in file.read_bytes()]
    shown = evalreport.load(tmp_path).models[0]["about"]
    assert shown == about | {"source": "scott/***@10.0.0.7/orcl", "dbUrl": "***"}
