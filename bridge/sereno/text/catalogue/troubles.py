"""What can go wrong with the board, the home, the broker and the system under them."""

from sereno.text.message import Message

BOARD_UNREADABLE = Message(
    "The board {path} cannot be read ({cause}). Put it back, or run `sereno init`.",
    "No se puede leer el tablero {path} ({cause}). Repónlo, o usa `sereno init`.",
)
BOARD_WITHOUT_COLUMNS = Message(
    "The board {path} has lost all its columns. Check the disk and the sync.",
    "El tablero {path} ha perdido sus columnas. Revisa el disco y la sincronización.",
)
BOARD_HANGS = Message(
    "The board {path} does not answer. Check the disk, the mount and the sync.",
    "El tablero {path} no responde. Revisa el disco, el montaje y la sincronización.",
)
BOARD_LOCKED = Message(
    "Another process has held the board's lock for {span}.", "Otro proceso lleva {span} con el cerrojo del tablero."
)
VAULT_MISSING = Message(
    "The vault {path} is not there. Mount it, or mend `vault` in {config}.",
    "El vault {path} no está. Móntalo, o corrige `vault` en {config}.",
)
UNWRITABLE = Message(
    "{path} cannot be written. Free some disk space, or mend its permissions.",
    "No se puede escribir en {path}. Libera espacio, o revisa sus permisos.",
)
HOME_UNWRITABLE = Message(
    "{path} cannot be written ({cause}). Free some disk space, or mend its permissions.",
    "No se puede escribir en {path} ({cause}). Libera espacio, o revisa sus permisos.",
)
HISTORY_FAILS = Message("the history cannot be used: {cause}", "no se puede usar el historial: {cause}")
BEING_WRITTEN = Message(
    "{path} is being written by another program. Try again when it has finished.",
    "Otro programa está escribiendo en {path}. Prueba de nuevo cuando acabe.",
)
WRITE_LOOP = Message(
    "it was being written again and again, so Sereno has stopped writing to it. A plugin or a sync tool may be "
    "undoing Sereno's changes. Rename the card to try again.",
    "se estaba escribiendo una y otra vez, y Sereno ha dejado de escribir en ella. Puede que un plugin o la "
    "sincronización deshaga sus cambios. Renombra la tarjeta para reintentar.",
)
OTHER_HOME = Message(
    "Another home dispatches this board ({where}). Stop it, then run `sereno up --take-over` here.",
    "Otro equipo despacha este tablero ({where}). Páralo, y ejecuta aquí `sereno up --take-over`.",
)
OLDER_RELEASE = Message(
    "An older release of Sereno is still running for this home. Run `sereno down`, then start Sereno again.",
    "Sigue en marcha una versión anterior de Sereno. Ejecuta `sereno down`, y arranca Sereno de nuevo.",
)
ENV_FILE_UNREADABLE = Message(
    "the env_file {path} cannot be read ({cause})", "no se puede leer el env_file {path} ({cause})"
)

BROKER_REFUSES = Message(
    "The broker at {address} refused the login ({cause}). Check the user and password in `broker.url`.",
    "El broker de {address} rechaza el acceso ({cause}). Revisa el usuario y la contraseña de `broker.url`.",
)
BROKER_UNTRUSTED = Message(
    "The broker at {address} has an untrusted certificate ({cause}). Check the host, or set `broker.ca_file`.",
    "El broker de {address} tiene un certificado no fiable ({cause}). Revisa el nombre, o define `broker.ca_file`.",
)
BROKER_UNREACHABLE = Message(
    "The broker at {address} cannot be reached ({cause}).", "No se llega al broker de {address} ({cause})."
)
BROKER_HANGS_UP = Message(
    "The broker at {address} closed the connection. Check the port, and whether the URL needs mqtts://.",
    "El broker de {address} cierra la conexión. Revisa el puerto, y si la URL necesita mqtts://.",
)

# The system's own errors, which it words only in English
IN_FILE = Message("{path}: {cause}", "{path}: {cause}")
DISK_FULL = Message("No space left on device", "no queda espacio en el disco")
NOT_PERMITTED = Message("Permission denied", "permiso denegado")
NOT_THERE = Message("No such file or directory", "no existe")
READ_ONLY = Message("Read-only file system", "el disco es de solo lectura")
NOT_A_FOLDER = Message("Not a directory", "no es una carpeta")
ALREADY_THERE = Message("File exists", "ya existe")
CONNECTION_REFUSED = Message("Connection refused", "conexión rechazada")
NOT_UTF8 = Message("not UTF-8", "no es UTF-8")

ENV_FILE_LINE = Message(
    "line {line} of the env_file {path} must be NAME=value, with straight quotes or none",
    "la línea {line} del env_file {path} debe ser NOMBRE=valor, con comillas rectas o sin ellas",
)
NO_SUCH_VARIABLE = Message(
    "the value of {name} names a variable that is not set. Set that above it; or, in an env_file, put the value "
    "in single quotes",
    "el valor de {name} nombra una variable que no existe. Defínela antes; o, en un env_file, pon el valor entre "
    "comillas simples",
)
NO_ROUTE = Message("No route to host", "no hay ruta hasta el equipo")
LOCAL_NETWORK = Message(
    "macOS may be keeping Sereno from the local network. Allow its Python under Privacy & Security, Local Network",
    "puede que macOS no deje a Sereno usar la red local. Permite su Python en Privacidad y seguridad, Red local",
)
