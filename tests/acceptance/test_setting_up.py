"""`init`, `doctor` and `service`, as a new user meets them."""

import plistlib
import re
import shutil
import stat
import subprocess

import pytest
import yaml

from harness.streams import emit, result, says
from harness.world import FINISH


def snapshot(folder):
    return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in folder.rglob("*") if path.is_file()}


def test_up_on_an_empty_vault_leaves_a_starter_profile_that_works(newcomer):
    claude = newcomer.root / "tools/claude"
    claude.write_text(f"#!/bin/sh\n{emit(says())}{FINISH}\n{emit(result())}")
    claude.chmod(0o755)
    newcomer.up(newcomer.vault)
    assert stat.S_IMODE(newcomer.home.stat().st_mode) == 0o700
    assert all(card["draft"] for card in newcomer.json("list", "--all"))
    newcomer.sereno("add", "Say hello")
    newcomer.wait("Say hello", "done", agent="assistant", cost=0.25)
    assert "FAIL" not in newcomer.sereno("doctor").stdout


@pytest.mark.parametrize(
    ("language", "board", "pending"), [("en", 'Bob\'s "board"', "pending"), ("es", "Tablero", "pendientes")]
)
def test_what_init_adds_is_valid_and_a_second_init_overwrites_none_of_it(newcomer, language, board, pending):
    newcomer.sereno("init", newcomer.vault, "--language", language, "--board", board)
    assert newcomer.json("check") == []
    [base] = (newcomer.vault / board).glob("*.base")
    parsed = yaml.safe_load(base.read_text())
    assert 'file.inFolder("{}/{}")'.format(board.replace('"', '\\"'), pending) in parsed["views"][0]["filters"]["or"]
    assert len(parsed["views"]) == 5
    [template] = [path for path in (newcomer.vault / board).glob("*.md") if re.search("emplate|lantilla", path.name)]
    shutil.copy(template, newcomer.vault / board / pending)
    assert "draft" in newcomer.json("list")[0]["waiting"].replace("borrador", "draft")
    base.write_text("mine")
    before = snapshot(newcomer.vault)
    newcomer.sereno("init", newcomer.vault)
    assert snapshot(newcomer.vault) == before


@pytest.mark.parametrize("installed", [["opencode"], ["gemini", "opencode"], ["codex", "gemini"], ["claude", "codex"]])
def test_init_gives_the_starter_profile_a_cli_that_is_installed(newcomer, installed):
    for name in installed:
        newcomer.save(newcomer.root / "tools" / name, "#!/bin/sh\n").chmod(0o700)
    newcomer.sereno("init", newcomer.vault)
    assert f"runner: {installed[0]}\n" in (newcomer.folder("profiles") / "assistant.md").read_text()


def test_init_adopts_a_spanish_board_only_when_told_to(newcomer):
    board = newcomer.vault / "Sistema/Agentes"
    for name, text in {
        "Pendientes/Vieja.md": "Haz algo.\n",
        "Pendientes/Parada.md": "---\nbloqueada: sí\nmotivo: falta la ficha\n---\nHaz algo.\n",
        "Pendientes/Ajena.md": "---\nperfil: redactor\n---\nEscribe.\n",
        "Hechas/Historia.md": "---\nagente: yo\nrota: a: b\n---\n",
    }.items():
        newcomer.save(board / name, text)
    before = snapshot(newcomer.vault)
    for answer in ("", "n\n"):
        asked = newcomer.sereno("init", newcomer.vault, ok=False, input=answer).stdout
        assert snapshot(newcomer.vault) == before
        assert not newcomer.home.exists()
    assert "1 would run, 2 would be held, 1 done" in asked
    assert "falta la ficha" in asked
    assert "old launcher" in asked
    newcomer.sereno("init", newcomer.vault, input="y\n")
    assert before.items() <= snapshot(newcomer.vault).items()
    folders = {path.name for path in board.iterdir() if path.is_dir()}
    assert folders == {
        "Pendientes",
        "Hechas",
        "en curso",
        "programadas",
        "perfiles",
        "contratos",
        "informes",
        "cambios",
        "archivo",
    }
    assert sorted(alert["title"] for alert in newcomer.json("check")) == ["Ajena", "Parada"]
    assert "another --home" in newcomer.refusal("init", newcomer.root / "user")


def test_doctor_names_a_missing_program_with_its_fix(world):
    world.profile("thinker", "runner: claude")
    assert "FAIL  runner claude: claude is missing" in world.sereno("doctor", ok=False).stdout


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="systemd is not installed")
def test_systemd_accepts_the_unit(world):
    world.home = world.home.rename(world.root / "a home, 100% $odd")
    world.env["SERENO_HOME"] = str(world.home)
    assert "needs systemctl" in world.refusal("service", "install")
    [unit] = (world.root / "user").rglob("*.service")
    verdict = subprocess.run(["systemd-analyze", "verify", unit], capture_output=True, text=True)
    assert (verdict.returncode, verdict.stderr) == (0, "")
    assert "FAIL  service unit" in world.sereno("doctor", ok=False).stdout
    world.sereno("service", "uninstall")
    assert not unit.exists()


def test_the_plist_parses_and_its_command_starts_sereno(world):
    plist = plistlib.loads(world.sereno("service", "install", "--print", "launchd").stdout.encode())
    assert all(plist[key] for key in ("KeepAlive", "AbandonProcessGroup", "MaterializeDatalessFiles"))
    environment = plist["EnvironmentVariables"]
    world.started.append(subprocess.Popen(plist["ProgramArguments"], env=environment, stdout=subprocess.DEVNULL))
    world.card("Card")
    world.wait("Card", "done")
