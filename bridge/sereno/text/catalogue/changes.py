"""What a run changed, its undo, and the store."""

from sereno.text.message import Message

# The counts
CHANGED = Message("changed {what}", "cambió {what}")
EMPTIED = Message("emptied {what}", "vació {what}")
MOVED = Message("moved {what}", "movió {what}")
REMOVED = Message("removed {what}", "eliminó {what}")
CREATED = Message("created {what}", "creó {what}")
ONE_NOTE = Message("1 note", "1 nota")
NOTES = Message("{count} notes", "{count} notas")
ONE_FILE = Message("1 file", "1 archivo")
FILES = Message("{count} files", "{count} archivos")
OF_THEM_SHARED = Message("({count} of them shared)", "({count} de ellos compartidos)")
ONE_DENIAL = Message("1 denial", "1 denegación")
DENIALS = Message("{count} denials", "{count} denegaciones")
SEE_NOTE = Message("{counts}: see {link}", "{counts}: mira {link}")

# The changes note
NOTE_OPENING = Message(
    "{card} {counts}. Tick a box to undo that file, or tick `undo` above to undo them all. Your own edits are kept.",
    "{card} {counts}. Marca una casilla para deshacer ese archivo, o `deshacer`, arriba, para deshacerlos todos. "
    "Lo que hayas editado tú se conserva.",
)
WHOLE_RUN = Message(
    "This is whatever changed in the vault while its command ran, so an edit of yours may be among them.",
    "Esto es todo lo que cambió en el vault mientras corría su comando, así que puede incluir alguna edición tuya.",
)
DURING_COMMANDS = Message(
    "This includes whatever changed in the vault during its shell commands, so an edit of yours may be among them.",
    "Esto incluye todo lo que cambió en el vault durante sus comandos, así que puede haber alguna edición tuya.",
)
ABOUT_SHARED = Message(
    "A shared change may be yours, or another run's. Only its own box undoes it.",
    "Un cambio compartido puede ser tuyo, o de otra ejecución. Solo lo deshace su propia casilla.",
)
BOX = Message("{how}: {name}", "{how}: {name}")
MOVED_BOX = Message("{label}, from {origin}", "{label}, desde {origin}")
EMPTIED_FILE = Message("emptied", "vaciado")
SHARED = Message("(shared)", "(compartido)")
NOT_SAVED = Message("(was not saved)", "(no estaba guardado)")
MORE_FILES = Message(
    "{count} more do not fit here. Ticking `undo` covers those that are not shared, and `sereno changes` lists them.",
    "No caben otros {count}. Marcar `deshacer` incluye los no compartidos, y `sereno changes` los muestra.",
)

# The alert
REMOVED_ALERT = Message("It {counts}. {cause}", "Su ejecución {counts}. {cause}")
HOW_TO_UNDO = Message(
    "To take it back, tick `undo` in its changes note.", "Para revertirlo, marca `deshacer` en su nota de cambios."
)
HOW_TO_UNDO_SHARED = Message(
    "A shared change may be yours or another run's. To take one back, tick its own box in the changes note.",
    "Un cambio compartido puede ser tuyo o de otra ejecución. Para revertirlo, marca su casilla en la nota de cambios.",
)
LOST_FOR_GOOD = Message(
    "Sereno had no copy of {what}, so look in your backups: {names}.",
    "Sereno no tenía copia de {what}, así que busca en tus copias de seguridad: {names}.",
)

# On the card
SAVING = Message(
    "saving the vault before the run ({files} files, {size}): {percent}%",
    "guardando el vault antes de la ejecución ({files} archivos, {size}): {percent}%",
)
NOT_RECORDED = Message(
    "what this run changed could not be recorded: {cause}", "no se ha podido registrar lo que cambió: {cause}"
)
APPEARED = Message(
    "these appeared during the run, and can steer later agents or other programs, so read them: {paths}",
    "han aparecido durante la ejecución, y pueden dirigir a otros agentes o programas, así que revísalos: {paths}",
)
MADE_INERT = Message(
    "a remote embed or a script that the run added was made inert, in {names}",
    "se ha desactivado un contenido remoto o un script que añadió la ejecución, en {names}",
)
NOT_MADE_INERT = Message(
    "{path} may hold a remote embed or a script, so open it with care: {cause}",
    "{path} puede tener contenido remoto o un script, así que ábrela con cuidado: {cause}",
)
SAVED_AFTER_RUN = Message(
    "it was saved after the run, perhaps by you", "se guardó tras la ejecución, y quizá fuiste tú"
)
TOO_LARGE_TO_CHECK = Message("it is too large to check", "es demasiado grande para revisarla")

# An undo
UNDONE = Message("undone {how}: {outcome}", "deshecho {how}: {outcome}")
BY_TICK = Message("from its changes note", "desde su nota de cambios")
BY_COMMAND = Message("with `sereno undo`", "con `sereno undo`")
BY_BUTTON = Message("from its alert", "desde su aviso")
BY_BUS = Message("over the bus", "por el bus")
TAKEN_BACK = Message("{what} taken back", "se ha revertido {what}")
OF_THEM_MERGED = Message("{count} of them merged with later edits", "{count} de ellos combinando ediciones posteriores")
LEFT_ALONE = Message("{path} was left alone: {cause}", "{path} se queda como está: {cause}")
SHARED_LEFT = Message(
    "shared, and left until named or ticked: {names}", "compartidos, y sin tocar hasta que los indiques: {names}"
)
AND_MORE = Message("and {count} more", "y {count} más")
BOX_UNDONE = Message("undone", "deshecho")
BOX_MERGED = Message("undone, keeping later edits", "deshecho, conservando ediciones posteriores")
BOX_LEFT_ALONE = Message("left alone: {cause}", "se queda como está: {cause}")
EDITED_SINCE = Message("it has been edited since", "se ha editado después")
GONE_SINCE = Message("it has been moved or deleted since", "se ha movido o borrado después")
PLACE_TAKEN = Message("{path} is taken", "{path} está ocupado")
OLD_ONE_BESIDE = Message("{cause}, and its old version is in {path}", "{cause}, y su versión anterior está en {path}")
KEEPS_CHANGING = Message("something keeps writing to it", "algo no deja de escribir en él")
WAS_NOT_SAVED = Message(
    "its old version was not saved; look in `.trash` and in your backups",
    "su versión anterior no estaba guardada; busca en `.trash` y en tus copias de seguridad",
)
SAVED_COPY_DAMAGED = Message("its saved copy is damaged", "su copia guardada está dañada")
RUNS_FORGOTTEN = Message(
    "attempts whose changes are not kept, and so are not covered: {count}",
    "intentos cuyos cambios no se conservan, y que quedan fuera: {count}",
)
NO_TRASH = Message(
    "`.trash` is a symbolic link or a file. Make it a folder",
    "`.trash` es un enlace simbólico o un archivo. Hazlo carpeta",
)
NOT_UNDONE = Message("the undo failed: {cause}", "no se ha podido deshacer: {cause}")
UNREADABLE_NOTE = Message(
    "its boxes cannot be read, so nothing is undone: {cause}",
    "no se pueden leer sus casillas, así que no se deshace nada: {cause}",
)

# The store
STORE_FAILS = Message("{path} cannot be used: {cause}", "no se puede usar {path}: {cause}")
STORE_BUSY = Message(
    "another of Sereno's processes is using the saved copy of the vault",
    "otro proceso de Sereno está usando la copia guardada del vault",
)
STORE_DAMAGED = Message(
    "the saved copy of the vault was damaged, and is made anew. No note is lost, but earlier runs cannot be undone",
    "la copia guardada del vault estaba dañada, y se rehace. No se pierde ninguna nota, pero ya no se pueden deshacer "
    "las ejecuciones anteriores",
)
STORE_LOST = Message(
    "the saved copy of the vault was lost during the run", "la copia guardada del vault se perdió durante la ejecución"
)
STORE_TOO_SMALL = Message(
    "`max_size` under [history] is too small even for the list of its files. Raise it",
    "`max_size`, en [history], no da ni para la lista de sus archivos. Súbelo",
)
NO_ROOM = Message("the disk under {path} is full. Free some space", "el disco de {path} está lleno. Libera espacio")
