"""Why a note cannot be used, and how to mend it."""

from sereno.text.message import Message

AT_LINE = Message("line {line}: {cause}", "línea {line}: {cause}")
IN_NOTE = Message("{path}, {cause}", "{path}, {cause}")
DID_YOU_MEAN = Message(" Did you mean '{name}'?", " ¿Querías decir '{name}'?")

# The file
NOT_A_FILE = Message(
    "it is a symbolic link or a special file. Put the note itself here.",
    "es un enlace simbólico o un fichero especial. Pon aquí la propia nota.",
)
TOO_LARGE = Message(
    "it is larger than 1 MiB. Move the long part to another note and link to it.",
    "supera 1 MiB. Pasa la parte larga a otra nota y enlázala.",
)
NOT_UTF8 = Message("it is not UTF-8 text. Save it again as UTF-8.", "no es texto UTF-8. Guárdala de nuevo como UTF-8.")
UNREADABLE = Message(
    "it cannot be read ({cause}). Check its permissions, or download it if it is in the cloud.",
    "no se puede leer ({cause}). Revisa sus permisos, o descárgala si está en la nube.",
)
EVICTED = Message(
    "it is in the cloud and not on this machine. Download it, and keep the board downloaded.",
    "está en la nube y no en este equipo. Descárgala, y mantén el tablero descargado.",
)
NAME_NOT_UTF8 = Message("its file name is not valid UTF-8. Rename it.", "su nombre no es UTF-8 válido. Renómbrala.")
BARE_CARRIAGE_RETURNS = Message(
    "its lines end in a bare carriage return. Save it with LF or CRLF line endings.",
    "sus líneas terminan en un retorno de carro suelto. Guárdala con finales LF o CRLF.",
)
MERGE_MARKERS = Message(
    "it holds merge markers. Keep one version and delete the markers.",
    "tiene marcas de conflicto de git. Deja una versión y borra las marcas.",
)
PLUGIN_FILE = Message("it is a plugin's file. Move it out.", "es de un plugin. Sácala de la columna.")

# The header
OLD_LINE_ENDS = Message(
    "its lines end in a lone carriage return, so its header cannot be read. Save it with LF or CRLF.",
    "sus líneas acaban en un retorno de carro suelto, y la cabecera no se puede leer. Guárdala con LF o CRLF.",
)
HEADER_UNCLOSED = Message(
    "the header is never closed. Add a line with --- after it.",
    "la cabecera no se cierra. Añade una línea con --- al final.",
)
HEADER_TOO_LARGE = Message(
    "the header is larger than 64 KiB. Move the long text to the body.",
    "la cabecera supera los 64 KiB. Pasa el texto largo al cuerpo.",
)
HEADER_TOO_DEEP = Message(
    "the header is nested more than {depth} deep. Flatten it.", "la cabecera tiene más de {depth} niveles. Aplánala."
)
HEADER_NOT_FIRST = Message(
    "the header must start on line 1, between two lines of exactly ---. Move it there.",
    "la cabecera debe empezar en la línea 1, entre dos líneas con solo ---. Muévela allí.",
)
HEADER_NOT_EDITABLE = Message(
    "Sereno cannot edit this header without changing its meaning. Write it as plain `name: value` lines.",
    "Sereno no puede editar esta cabecera sin alterarla. Escríbela con líneas `nombre: valor`.",
)
PROPERTIES_IN_BODY = Message(
    "there are properties outside the header. Move them into it, or put them in a code block.",
    "hay propiedades fuera de la cabecera. Pásalas a ella, o ponlas en un bloque de código.",
)
YAML_ALIAS = Message(
    "YAML aliases (*name) are not allowed. Write the value out, or put it in quotes.",
    "no se admiten alias de YAML (*nombre). Escribe el valor, o ponlo entre comillas.",
)
UNFILLED_TEMPLATE = Message(
    "a template was not filled in. Replace the placeholder with its value.",
    "una plantilla quedó sin rellenar. Cambia el marcador por su valor.",
)
TAB_INDENT = Message("the header is indented with a tab. Use spaces.", "hay un tabulador en la sangría. Usa espacios.")
LINKS_NEED_LIST = Message(
    'several links need a list and quotes: {key}: ["[[A]]", "[[B]]"]',
    'varios enlaces van en lista y entre comillas: {key}: ["[[A]]", "[[B]]"]',
)
COLON_NEEDS_SPACE = Message(
    "put a space after the colon: {key}: {value}", "falta un espacio tras los dos puntos: {key}: {value}"
)
VALUE_NEEDS_QUOTES = Message(
    "the header is not valid YAML. Put the value in quotes: {key}: {value}",
    "la cabecera no es YAML válido. Pon el valor entre comillas: {key}: {value}",
)
NOT_YAML = Message(
    "the header is not valid YAML. Write each line as `name: value`, and check its indent and quotes.",
    "la cabecera no es YAML válido. Escribe cada línea como `nombre: valor`, y revisa sangría y comillas.",
)
DUPLICATE_KEY = Message(
    "duplicate key `{key}`, already set on line {line}. Delete one of them.",
    "clave duplicada `{key}`, que ya está en la línea {line}. Borra una de las dos.",
)
SEEMS_TO_PAUSE = Message(
    "`{key}` is no field of this note. Write `paused` or `until`.",
    "`{key}` no es un campo de esta nota. Escribe `en_pausa` o `hasta`.",
)
SEEMS_TO_ASK = Message(
    "`{key}` looks as if it asks for approval. Use `ask_first` for that, or delete it.",
    "`{key}` parece pedir aprobación. Usa `preguntar_antes`, o bórrala.",
)
SEEMS_TO_HOLD = Message(
    "`{key}` looks as if it holds this card. Use `blocked` or `draft` for that, or delete it.",
    "`{key}` parece retener esta tarjeta. Usa `bloqueada` o `borrador`, o bórrala.",
)

# A field's value, and what it must be
WRONG_VALUE = Message(
    "`{key}` is '{value}', but must be {expected}.", "`{key}` vale '{value}', pero debe ser {expected}."
)
TEXT = Message("text, in quotes if it has a colon", "texto, entre comillas si lleva dos puntos")
ONE_VALUE = Message("one value", "un solo valor")
ONE_OF = Message("one of: {choices}", "uno de estos: {choices}")
A_DATE = Message(
    "a real date, with or without a time, as 2026-09-24T01:15",
    "una fecha real, con hora o sin ella, como 2026-09-24T01:15",
)
YEAR_FIRST = Message(
    "written year first, as 2026-09-24: day and month could be either way round",
    "una fecha con el año delante, como 2026-09-24: el día y el mes se confunden",
)
A_DURATION = Message("a duration, as 30m or 2h", "una duración, como 30m o 2h")
A_WHOLE_NUMBER = Message("a whole number", "un número entero")
AN_AMOUNT = Message("an amount in US dollars, as 2.50", "un importe en dólares, como 2.50")
SERENOS_OWN = Message("left to Sereno: rename it, or delete it", "solo de Sereno: renómbrala, o bórrala")
ABOVE_ZERO = Message("above zero", "mayor que cero")
A_RUNNER = Message("a runner in the config: {names}", "un ejecutor configurado: {names}")
A_MODEL = Message("a model's name", "el nombre de un modelo")
A_VAULT_FOLDER = Message("a folder inside the vault", "una carpeta dentro del vault")

# Profiles and contracts
NAME_TAKEN = Message("{path} has the same name. Rename one.", "{path} se llama igual. Renombra una.")
NO_PROFILE = Message(
    "it has no profile. Set `profile` on it, or `default_profile` in the config.",
    "no tiene perfil. Ponle `perfil`, o define `default_profile` en la configuración.",
)
NO_SUCH_PROFILE = Message(
    "there is no profile '{name}' in {folder}.{suggestion}", "no hay perfil '{name}' en {folder}.{suggestion}"
)
DRAFT_PROFILE = Message(
    "its profile {path} is a draft. Untick `draft` there, once its runner is in the config.",
    "su perfil {path} es un borrador. Desmarca allí `borrador`, cuando su ejecutor esté en la configuración.",
)
BAD_PROFILE = Message("its profile cannot be used: {path}, {cause}", "su perfil no sirve: {path}, {cause}")
SEVERAL_PROFILES = Message(
    "its tags match several profiles ({names}). Set `profile` on it.",
    "sus tags encajan con varios perfiles ({names}). Ponle `perfil`.",
)
NO_SUCH_CONTRACT = Message("there is no contract '{name}'.{suggestion}", "no hay contrato '{name}'.{suggestion}")
BAD_CONTRACT = Message("its contract '{name}' cannot be used.", "su contrato '{name}' no sirve.")
NO_FOLDER = Message("it names no `folder`. Add one.", "no indica `carpeta`. Añádela.")
BREAKS_CONTRACT = Message("breaks the contract '{name}': {cause}", "incumple el contrato '{name}': {cause}")
NEEDS_HEADER = Message("it has no header. Add one with {fields}.", "no tiene cabecera. Ponle una con {fields}.")
NEEDS_FIELDS = Message("fill in {fields} in its header.", "rellena {fields} en su cabecera.")

OTHER_TOOLS_FIELD = Message(
    "`{key}` is another tool's field, which Sereno does not heed. Use `{own}` for that, or delete it.",
    "`{key}` es un campo de otra herramienta, que Sereno no tiene en cuenta. Usa `{own}`, o bórralo.",
)
TAGS_WITHOUT_HASH = Message(
    "in YAML a # starts a comment. Leave it out: {key}: {value}",
    "en YAML un # empieza un comentario. Quítalo: {key}: {value}",
)
