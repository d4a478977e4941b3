"""What is said of a trigger: a schedule that watches a folder."""

from sereno.text.message import Message

# A `watch` that cannot work
TOO_MANY_PATTERNS = Message("its `watch` may list {limit} folders at most.", "su `vigilar` admite {limit} carpetas.")
TOO_INTRICATE = Message(
    "its `watch` may have {length} characters and {wildcards} wildcards at most.",
    "su `vigilar` admite como mucho {length} caracteres y {wildcards} comodines.",
)
OUT_OF_SIGHT = Message(
    "it watches '{watch}', which is hidden or outside the vault. Give a folder from the vault's root.",
    "vigila '{watch}', que está oculta o fuera del vault. Pon una carpeta desde la raíz del vault.",
)
THE_BOARD = Message(
    "it watches '{watch}', which is on the board. To follow another card, use `after`.",
    "vigila '{watch}', que está en el tablero. Para seguir a otra tarjeta, usa `tras`.",
)
NOT_NOTES = Message(
    "it watches '{watch}', but only notes count, whose names end in .md.",
    "vigila '{watch}', pero solo cuentan las notas, cuyos nombres acaban en .md.",
)
HAS_PLACEHOLDER = Message(
    "it watches '{watch}', but no date is filled in there. Put `*` in its place.",
    "vigila '{watch}', pero ahí no se rellena ninguna fecha. Pon `*` en su lugar.",
)
FOLDER_UNREADABLE = Message(
    "it cannot read the folder '{folder}', so no note there counts. Mend that folder's permissions.",
    "no puede leer la carpeta '{folder}', así que sus notas no cuentan. Arregla sus permisos.",
)
FOLDER_MISSING = Message(
    "it watches the folder '{folder}', which is not there. Make that folder, or correct `watch`: the name of one "
    "note ends in .md.",
    "vigila la carpeta '{folder}', que no existe. Créala, o corrige `vigilar`: el nombre de una nota acaba en .md.",
)
MISPLACED = Message(
    "it has a `watch`, but is not in the scheduled column. Move it there, or delete the field.",
    "tiene `vigilar`, pero no está en programadas. Muévela allí, o borra el campo.",
)

# At work
WHOLE_VAULT = Message("the whole vault", "todo el vault")
WATCHES = Message("watches {places} for new notes", "vigila {places} por si llegan notas")
UNDERSTOOD = Message(
    "watching {places}: each new note there will get a copy of this card",
    "vigilando {places}: cada nota nueva tendrá una copia de esta tarjeta",
)
UNDERSTOOD_WITH_SLOTS = Message(
    "watching {places}: a slot makes a copy only if notes there are new or changed",
    "vigilando {places}: un turno solo crea copia si hay notas nuevas o cambiadas",
)
NOTHING_NEW = Message("no note was new or changed", "no había notas nuevas ni cambiadas")
MADE_FOR_NOTE = Message(
    "made from [[{title}]] for the new note {note}", "creada desde [[{title}]] para la nota nueva {note}"
)
MORE_INPUTS = Message(
    "These notes are new or changed too, and did not fit in `inputs`:",
    "Estas notas también son nuevas o han cambiado, y no cabían en `entradas`:",
)

# Its questions
MANY_AT_ONCE = Message(
    "{count} new notes are waiting, such as {names}. Make a card for each?",
    "Esperan {count} notas nuevas, como {names}. ¿Creo una tarjeta para cada una?",
)
CIRCLE = Message(
    "Stopped, since it goes round in a circle: {trail}. Change a `watch`, or where the notes are saved. "
    "Run for {names} all the same?",
    "Parada, porque da vueltas en círculo: {trail}. Cambia un `vigilar`, o dónde se guardan las notas. "
    "¿Se ejecuta de todos modos para {names}?",
)
WILL_RUN = Message("Those notes will get their cards.", "Esas notas tendrán sus tarjetas.")
SKIPPED = Message("Those notes are skipped. Later ones count as usual.", "Se saltan esas notas. Las próximas cuentan.")
