"""Heartbeats on disk, where they can be read with the broker dead. A beat follows a good pass and nothing else."""

from msgspec import Struct

from sereno.home.alerts import Alert, Kind
from sereno.home.folder import Home
from sereno.system.machine import boot_id
from sereno.text import times
from sereno.text.times import Now
from sereno.text.vocabulary import Language


class Beat(Struct, frozen=True):
    pid: int
    boot: str
    good: Now | None  # the last good pass
    turned: float  # awake time of the last pass, good or not: a frozen service stops turning
    error: str = ""  # why the last pass failed
    warning: str = ""  # what is wrong although it passed
    cut_off: bool = False  # no destination takes the notifier's alerts

    def awake_at(self) -> float:
        """The last good pass in awake time, which means nothing across a reboot."""
        return self.good.awake if self.good and self.boot == boot_id() else float("-inf")


def read(home: Home, service: str) -> Beat | None:
    return home.load(f"beats/{service}.json", Beat)


def write(home: Home, service: str, beat: Beat) -> None:
    home.save(f"beats/{service}.json", beat)


def is_warm(home: Home, service: str, limit: float, now: Now) -> bool:
    beat = read(home, service)
    return beat is not None and now.awake - beat.awake_at() < limit


def cold_alert(home: Home, service: str, language: Language, now: Now, cause: str = "") -> Alert:
    say, beat = language.pick, read(home, service)
    last = beat.good.wall if beat and beat.good else None
    since = (
        say(f"No good pass since {times.minute(last)}", f"Sin una pasada buena desde {times.minute(last)}")
        if last
        else say("It has not started", "No ha arrancado")
    )
    if beat and beat.error and not cause:
        cause = say("every pass fails: ", "todas las pasadas fallan: ") + beat.error
    elif not cause:
        cause = (
            say("it is frozen", "está congelado")
            if home.holder(service)
            else say("it is not running", "no está en marcha")
        )
    message = f"{since}: {cause.rstrip('.')}. " + say("Run `sereno doctor`.", "Ejecuta `sereno doctor`.")
    return Alert(f"heartbeat-{service}", Kind.HEARTBEAT, service, message, now.wall)


def unwritable_alert(home: Home, cause: str, language: Language, now: Now) -> Alert:
    message = language.pick(
        f"{home.root} cannot be written ({cause}). Free some disk space, or mend its permissions.",
        f"No se puede escribir en {home.root} ({cause}). Libera espacio, o revisa sus permisos.",
    )
    return Alert("vault-home", Kind.VAULT, language.pick("Sereno's home", "Carpeta de Sereno"), message, now.wall)
