"""Five nights that went wrong on a real board, replayed in Spanish with real processes."""

import shutil
import signal
import time

import pytest

from harness.world import FINISH
from sereno.text import times
from sereno.text.times import HOUR

ARTICLE = "---\ntitulo: Canales\nfecha: 2026-09-24\n---\nTexto.\n"


@pytest.fixture
def board(spanish, phone):
    spanish.configure(notifier={"urls": [phone.url]})
    return spanish


@pytest.mark.parametrize("fate", ["killed", "frozen", "failing"])
def test_the_dispatcher_stops_and_nothing_restarts_it(board, phone, fate):
    board.configure(
        watchdog={"heartbeat_every": "0.5s", "heartbeat_cold": "5s", "ping_url": f"http://{phone.address}/"}
    )
    board.run("broker", "watcher", "dispatcher", "watchdog", "notifier")
    board.until(lambda: phone.pings)
    if fate == "failing":
        (board.home / "runs").write_text("in the way")
        board.card("Tarea")
    else:
        board.kill("dispatcher", signal.SIGKILL if fate == "killed" else signal.SIGSTOP)
    alert = phone.hears("dispatcher (parado)")
    assert {"killed": "no está en marcha", "frozen": "congelado", "failing": "falla una y otra vez"}[fate] in alert[
        "message"
    ]
    board.sereno("status", ok=False)
    beat = board.json("status")["services"]["watchdog"]["beat"]
    board.until(lambda: board.json("status")["services"]["watchdog"]["beat"] > beat)
    assert max(phone.pings) < alert["at"]
    assert len(phone.pushes) == 1
    assert "dispatcher" in board.sereno("report").stdout


def test_two_cards_blocked_for_73_and_49_hours_make_one_message(board, phone):
    for title, hours in (("Publicar el martes", 73), ("Publicar el miércoles", 49)):
        log = f"- {times.minute(time.time() - hours * HOUR - 120)} publicador: dos propuestas\n"
        board.card(title, "bloqueada: true\nmotivo: una propuesta no tiene ficha", f"Publica.\n\n## Registro\n{log}")
    board.up()
    message = phone.hears("Publicar")["message"]
    assert "Publicar el martes (necesita respuesta, 73 h): una propuesta no tiene ficha" in message
    assert "Publicar el miércoles (necesita respuesta, 49 h): una propuesta no tiene ficha" in message
    assert len(phone.pushes) == 1


def test_a_card_that_fails_twice_gets_no_third_run_and_one_alert(board, phone):
    board.card("Criba", script="echo 'la entrada no existe' >&2; exit 1")
    board.up()
    assert "la entrada no existe (intento 2 de 2)" in phone.hears("Criba (ha fallado")["message"]
    board.card("Otra")
    board.wait("Otra", "done")
    assert board.launches() == ["Criba", "Criba", "Otra"]
    assert len(phone.pushes) == 1
    assert "intentos: 2" in board.text("Criba")
    report = board.sereno("report").stdout
    assert "[[Criba]] ha agotado sus intentos: salida 1: la entrada no existe" in report
    assert "[[Criba]] falló (" in report


def test_an_article_with_no_header_is_caught_on_the_first_night(board, phone):
    board.save(
        board.folder("contracts") / "ficha.md", "---\ncarpeta: Propuestas\nrequiere: [titulo, fecha]\n---\nCon ficha.\n"
    )
    board.profile("redactor", 'ejecutor: sh\nproduce: "[[ficha]]"')
    board.profile("publicador", 'ejecutor: sh\nconsume: "[[ficha]]"')
    board.card(
        "Redactar",
        "perfil: redactor",
        script="mkdir Propuestas; echo Texto > Propuestas/Canales.md; sereno done Propuestas/Canales.md; exit 0",
    )
    board.up()
    assert "Propuestas/Canales.md incumple el contrato" in board.wait("Redactar", "pending", blocked=True).reason
    board.card("Publicar", "perfil: publicador", script="sereno nothing 'no queda nada pendiente'")
    assert "Propuestas/Canales.md" in board.wait("Publicar", "pending", blocked=True).reason
    assert "Propuestas/Canales.md" in phone.hears("Publicar (bloqueada")["message"]
    assert all("Con ficha." in board.prompt(title) for title in ("Redactar", "Publicar"))

    board.save(board.vault / "Propuestas/Canales.md", ARTICLE)
    board.sereno("retry", "Publicar")
    board.wait("Publicar", "done", result="nothing")


def test_with_no_contract_the_third_empty_night_raises_an_alert(board, phone):
    board.configure(watchdog={"empty_for": "5s"})
    board.script("Publicar", "sereno nothing 'no queda nada pendiente'")
    board.card("Publicar", "horario: cada 3s", column="scheduled")
    board.up()
    assert "3 veces seguidas sin nada que hacer" in phone.hears("Publicar (nunca encuentra nada)")["message"]


def test_a_broken_header_gets_one_alert_with_its_line_and_is_not_touched(board, phone):
    path = board.card("Rota", "perfil: worker\nmotivo: falta ficha: sin fecha")
    before = path.read_bytes(), path.stat().st_mtime_ns
    board.card("Buena", script=FINISH)
    board.up()
    assert "línea 3" in phone.hears("Rota (hay que revisarla")["message"]
    board.wait("Buena", "done")
    assert (path.read_bytes(), path.stat().st_mtime_ns) == before
    assert len(phone.pushes) == 1
    assert [alert["title"] for alert in board.json("check")] == ["Rota"]
    shutil.move(path, board.root)
    board.sereno("check")
