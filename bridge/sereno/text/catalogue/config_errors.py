"""What is wrong in `config.toml`. A running Sereno sends these to the phone."""

from sereno.text.message import Message

IN_FILE = Message("{path}: {cause}", "{path}: {cause}")
MISSING = Message(
    "There is no config at {path}. Run `sereno init VAULT` first.",
    "No hay configuración en {path}. Ejecuta antes `sereno init VAULT`.",
)
NOT_UTF8 = Message(
    "{path} is not UTF-8 text. Save it again as UTF-8.", "{path} no es texto UTF-8. Guárdalo de nuevo como UTF-8."
)
NOT_TOML = Message(
    '{path} is not valid TOML: {error}.\nText goes in straight quotes, as settle = "30s", and each key and '
    "[section] appears once.",
    '{path} no es TOML válido: {error}.\nEl texto va entre comillas rectas, como settle = "30s", y cada clave y '
    "[sección] aparece una sola vez.",
)
UNKNOWN_KEY = Message("unknown key `{key}`.{suggestion}", "clave desconocida `{key}`.{suggestion}")
BELONGS_UNDER = Message(" It belongs under [{section}].", " Va bajo [{section}].")
BELONGS_ON_TOP = Message(" It belongs above the first [section].", " Va antes de la primera [sección].")
SET_TWICE = Message("`{key}` is set twice. Delete one.", "`{key}` aparece dos veces. Borra una.")
NO_VAULT = Message(
    "`vault` is not set. Run `sereno init VAULT`; or, for a sentinel, set `name` and `broker.url`.",
    "falta `vault`. Ejecuta `sereno init VAULT`; o, para un centinela, define `name` y `broker.url`.",
)
HOME_IN_VAULT = Message(
    "the home is inside the vault, where its secrets would be synced. Choose another --home.",
    "la carpeta de Sereno está dentro del vault, y sus secretos se sincronizarían. Elige otro --home.",
)
BAD_NAME = Message(
    "`name` goes into topics, so it may hold only letters, digits, dots, - and _.",
    "`name` va en los topics, así que solo admite letras, cifras, puntos, - y _.",
)
BAD_DESTINATION = Message(
    "entry {number} of `notifier.urls` must be an apprise URL, as ntfys://ntfy.sh/topic.",
    "la entrada {number} de `notifier.urls` debe ser una URL de apprise, como ntfys://ntfy.sh/topic.",
)
NO_COMMAND = Message(
    "`runners.{name}` needs a `command`, or a `kind` of {kinds}.",
    "`runners.{name}` necesita un `command`, o un `kind` de estos: {kinds}.",
)
UNCONFINED = Message(
    "`runners.{name}` is a command, which `allow` and `add_dirs` do not confine. Delete them.",
    "`runners.{name}` es un comando, al que `allow` y `add_dirs` no limitan. Bórralos.",
)
SCRIPT_IN_VAULT = Message(
    "`runners.{name}.command` names {script}, which is not in {home}. It would be run from the vault, where any "
    "agent can write it. Put it in the home or elsewhere outside the vault, or set `trust_vault = true` on the "
    "runner.",
    "`runners.{name}.command` nombra {script}, que no está en {home}. Se ejecutaría desde el vault, donde "
    "cualquier agente puede escribirlo. Ponlo fuera del vault, o define `trust_vault = true` en el ejecutor.",
)

# A key's value, and what it must be
MUST_BE = Message("`{key}` must be {expected}.", "`{key}` debe ser {expected}.")
A_SECTION = Message("a section, as [{key}]", "una sección, como [{key}]")
ARGUMENTS = Message(
    'a list of arguments, as ["sh", "~/bin/job.sh"], not a shell string',
    'una lista de argumentos, como ["sh", "~/bin/job.sh"], y no una orden de shell',
)
A_DURATION = Message(
    'a duration, as "30s": a number and ms, s, m, h or d', 'una duración, como "30s": un número y ms, s, m, h o d'
)
A_PERIOD = Message(
    'a duration above zero, as "30s": a number and ms, s, m, h or d',
    'una duración mayor que cero, como "30s": un número y ms, s, m, h o d',
)
ONE_OF = Message("one of {choices}", "uno de estos: {choices}")
A_WHOLE_NUMBER = Message("a whole number{bounds}", "un número entero{bounds}")
A_NUMBER = Message("a number{bounds}", "un número{bounds}")
TEXT = Message("text in quotes", "texto entre comillas")
TRUE_OR_FALSE = Message("true or false", "true o false")
A_LIST = Message("a list", "una lista")
A_TABLE = Message("a table, with any text in quotes", "una tabla, con los textos entre comillas")
A_VAULT_FOLDER = Message('a folder inside the vault, as "Board"', 'una carpeta dentro del vault, como "Tablero"')
LONGER_THAN = Message("longer than `{key}`", "mayor que `{key}`")
A_URL = Message(
    "a URL that starts with {schemes}. Percent-encode any / # ? or @ in a password",
    "una URL que empiece por {schemes}. Codifica con % los / # ? y @ de una contraseña",
)
A_TIME = Message('a time, as "08:00", or ""', 'una hora, como "08:00", o ""')
TWO_TIMES = Message('two times, as "23:00-07:00"', 'dos horas, como "23:00-07:00"')
A_ZONE = Message('a zone, as "Europe/Madrid"', 'una zona, como "Europe/Madrid"')
A_DEAD_AFTER = Message(
    'a time of up to 60 hours, such as "24h"; or "" for none',
    'un tiempo de hasta 60 horas, como "24h"; o "" para ninguno',
)
A_SIZE = Message('a size of 250 KB or more, such as "2GB"', 'un tamaño de 250 KB o más, como "2GB"')
ALWAYS_RECORDED = Message(
    "[runners.{name}] is a model, whose changes are always recorded. Remove `record = false`.",
    "[runners.{name}] es un modelo, y sus cambios siempre se registran. Quita `record = false`.",
)
ANSWER_IS_FOR_COMMANDS = Message(
    "[runners.{name}] is a model, which closes its card with a tool. Remove `answer`.",
    "[runners.{name}] es un modelo, que cierra su tarjeta con una herramienta. Quita `answer`.",
)
ONLY_FOR_ACP = Message(
    "[runners.{name}] is no ACP agent, so `hosts` and `confine` would do nothing. Delete them.",
    "[runners.{name}] no es un agente ACP, así que `hosts` y `confine` no harían nada. Bórralos.",
)
ACP_RULES = Message(
    "`runners.{name}.allow` may hold only these, since it is an ACP agent: {rules}.",
    "`runners.{name}.allow` solo admite estas, por ser un agente ACP: {rules}.",
)
BAD_HOST = Message(
    '`runners.{name}.hosts` must hold names such as "api.example.com", "*.example.com" or "localhost:11434".',
    '`runners.{name}.hosts` debe llevar nombres como "api.example.com", "*.example.com" o "localhost:11434".',
)

# A fallback
NO_SUCH_FALLBACK = Message(
    "`runners.{name}.fallback` names no runner.{suggestion}",
    "`runners.{name}.fallback` no nombra un ejecutor.{suggestion}",
)
FALLBACK_CIRCLE = Message(
    "the fallbacks go round in a circle: {names}. Delete one.", "los `fallback` forman un círculo: {names}. Borra uno."
)
WIDER_FALLBACK = Message(
    "'{fallback}' cannot be the fallback of '{name}', since it may do more: {power}.",
    "'{fallback}' no puede ser el `fallback` de '{name}', porque puede hacer más: {power}.",
)
NO_CONFINEMENT = Message("it is not confined", "no está confinado")
MORE_RULES = Message("its `allow` has {rule}", "su `allow` lleva {rule}")
MORE_HOSTS = Message("its tools can reach {host}", "sus herramientas llegan a {host}")
MORE_FOLDERS = Message("it may edit another folder outside the vault", "puede editar otra carpeta fuera del vault")
MORE_SERVERS = Message(
    "it runs another MCP server, or the vault's own code", "ejecuta otro servidor MCP, o el código del vault"
)
