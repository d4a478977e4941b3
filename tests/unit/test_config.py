import pytest

from sereno.config.load import load_config
from sereno.errors import SerenoError
from sereno.home.folder import Home


@pytest.fixture
def load(world):
    def read(text, encoding="utf-8"):
        (world.home / "config.toml").write_bytes(f'vault = "../Vault"\n{text}'.encode(encoding))
        return load_config(Home(str(world.home)))

    return read


def test_a_config_as_people_save_it_reads_like_a_clean_one(load):
    clean = load('language = "es"\n[dispatcher]\nsettle = "90s"\nconcurrency = 3\n[notifier]\nurls = ["json://a"]')
    typed = 'Language = "Español"\r\n[Dispatcher]\r\nsettle = "1.5 min"\r\nConcurrency = "3"\r\n[notifier]\r\nurls = "json://a"'
    assert load(typed, "utf-8-sig") == clean
    assert (clean.board, clean.name, clean.dispatcher.settle) == ("Tablero", "vault", 90)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("concurrency = 3", "belongs under [dispatcher]"),
        ("[dispatcher]\nsettle = 30", "`dispatcher.settle` must be a duration"),
        ("[dispatcher]\nconcurrency = 0", "`dispatcher.concurrency` must be a whole number >= 1"),
        ("[dispatcher]\nsettle = “30s”", "straight quotes"),
        ('[broker]\nengine = "emqx"', '"auto", "mosquitto", "embedded"'),
        ('[broker]\nurl = "http://me:hunter2@host"', "`broker.url` must be a URL"),
        ('[notifier]\nquiet_hours = "at night"', "two times"),
        ('timezone = "Mars/Olympus"', "`timezone` must be a zone"),
        ('board = "../Board"', "inside the vault"),
        ('[runners.job]\ncommand = "sh job.sh"', "not a shell string"),
        ('[runners.job]\ncommand = ["sh", "scripts/job.sh"]', "trust_vault"),
        ('[runners.job]\ncommand = ["sh"]\nargs = ["job.sh"]', "trust_vault"),
        ('[runners.job]\ncommand = ["../Vault/job"]', "trust_vault"),
        ("[runners.job]\nallow = []", "needs a `command`"),
    ],
)
def test_a_wrong_key_or_value_is_named_and_no_secret_is(load, text, cause):
    with pytest.raises(SerenoError) as error:
        load(text)
    assert cause in str(error.value)
    assert "hunter2" not in str(error.value)


def test_a_word_of_a_command_is_not_taken_for_one_of_the_homes_own_files(world):
    world.sereno("list")
    world.configure(runners={"tidy": {"command": ["npm", "run", "format"]}})
    assert load_config(Home(str(world.home))).runners["tidy"].command == ("npm", "run", "format")
