"""How a run ended."""

from sereno.text.message import Message

SURVIVORS = Message(
    "a process of run {run} could not be ended. End it before the card runs again.",
    "no se ha podido parar un proceso de {run}. Páralo antes de repetir la tarjeta.",
)
DURING_RUN = Message("during its run", "durante su ejecución")
BY_HAND_DURING_RUN = Message("by hand, during its run", "a mano, durante su ejecución")
CARD_DELETED = Message("the card was deleted", "la tarjeta se borró")
STARTED_ELSEWHERE = Message(
    "its run was started elsewhere, and may still be alive. Check that it is not before you run it again.",
    "su ejecución empezó en otro equipo, y puede seguir viva. Compruébalo antes de repetirla.",
)
WOULD_GUESS = Message("any answer would be a guess: {denial}", "cualquier respuesta sería una suposición: {denial}")
DENIED = Message("{tool} was denied{times}. {remedy}", "se denegó {tool}{times}. {remedy}")
TIMES_IN_ALL = Message(", {count} times with others like it", ", {count} veces contando otros iguales")
TO_PERMIT = Message(
    "To permit it, set under [runners.{runner}]: allow = {rules}",
    "Para permitirlo, pon en [runners.{runner}]: allow = {rules}",
)
DENIED_BY_POLICY = Message(
    "No `allow` line permits that: the board, dot-paths and instruction files are read-only, and `.obsidian`, "
    "Sereno's home and links that lead out of the vault are out of reach.",
    "Ninguna línea `allow` lo permite: el tablero, las rutas con punto y los archivos de instrucciones son de solo "
    "lectura, y `.obsidian`, la carpeta de Sereno y los enlaces que salen del vault quedan fuera de su alcance.",
)
DENIED_FOR_ITS_SHAPE = Message(
    "No `allow` line permits a redirection or a substitution. Have the profile ask for plain commands.",
    "Ninguna línea `allow` permite una redirección o una sustitución. Pide en el perfil comandos simples.",
)
DENIED_USE_TOOLS = Message(
    "A model speaks through Sereno's tools. Have the profile name those, and not `sereno` commands.",
    "Un modelo habla con las herramientas de Sereno. Nómbralas en el perfil, en vez de comandos `sereno`.",
)
DENIED_WITHOUT_APPROVAL = Message(
    'To permit it, add to its `args`: "-c", \'mcp_servers.{server}.default_tools_approval_mode="approve"\'',
    'Para permitirlo, añade a sus `args`: "-c", \'mcp_servers.{server}.default_tools_approval_mode="approve"\'',
)
DENIED_BY_CLI = Message(
    "The runner allows it, and the CLI refused it by a rule of its own. `sereno show` has its words.",
    "El ejecutor lo permite, y la CLI lo rechazó por una regla propia. `sereno show` muestra lo que dijo.",
)
PERMIT_IN_CONFIG = Message(
    "To permit it, change the config: the card's log has the line to add.",
    "Para permitirlo, cambia la configuración: el registro de la tarjeta tiene la línea que hay que añadir.",
)
SEE_WHY_DENIED = Message("The card's log says why.", "El registro de la tarjeta dice por qué.")
NO_VERDICT = Message(
    "the agent stopped without saying whether it had finished. {cause}",
    "el agente paró sin decir si había terminado. {cause}",
)
NEEDS_VERDICT = Message(
    "no verdict: an agent ends with `done`, `nothing` or `block`",
    "sin veredicto: un agente acaba con `done`, `nothing` o `block`",
)
WHOLE_MESSAGE = Message("Its whole message is in {note}. {cause}", "Su mensaje entero está en {note}. {cause}")
KEPT_IN = Message("what it said is kept in {note}", "lo que dijo se guarda en {note}")
NOT_KEPT = Message("its last message could not be kept: {cause}", "no se pudo guardar su último mensaje: {cause}")
NO_HOSTS = Message(
    "the host of its model is not known. Name it in the runner's `hosts`",
    "no se conoce el servidor de su modelo. Ponlo en los `hosts` del ejecutor",
)
HOST_REFUSED = Message(
    "the sandbox keeps it from its model's host. Name that in the runner's `hosts`",
    "el sandbox no le deja llegar al servidor de su modelo. Ponlo en los `hosts` del ejecutor",
)
NOT_IN_SANDBOX = Message(
    "it cannot start in the sandbox, which hides a link or a folder that it needs ({words})",
    "no arranca en el sandbox, que oculta un enlace o una carpeta que necesita ({words})",
)
WOULD_RUN_VAULTS_CODE = Message(
    "with `confine = false` it would run what {name} in the vault declares. Remove that, or set `trust_vault`",
    "con `confine = false` ejecutaría lo que declara {name} en el vault. Quítalo, o activa `trust_vault`",
)
NO_ANSWER = Message("the command left no answer. {cause}", "el comando no ha dejado respuesta. {cause}")
ANSWER_CUT = Message("*The rest is left out: it was over {limit}.*", "*Falta el resto: pasaba de {limit}.*")
ANSWERS_OUT_OF_REACH = Message(
    "The folder {folder} is not one that a run may write.", "La carpeta {folder} no es de las que puede escribir."
)
CONVERSATION_LOST = Message(
    "its CLI could not continue the conversation, so it starts afresh",
    "su CLI no ha podido seguir la conversación, así que empieza de cero",
)
LAST_WORDS = Message("Its last words: {words}", "Lo último que dijo: {words}")
EDITED_DURING_RUN = Message(
    "its instructions changed during the run, and the agent had the old ones.",
    "sus instrucciones cambiaron en plena ejecución, y el agente tenía las antiguas.",
)

# What follows from a run that was cut short
NO_ATTEMPT_SPENT = Message("{cause}. No attempt was spent.", "{cause}. No gasta intento.")
PARTLY_RUN = Message(
    "it may have partly run: {cause}. Check what it did before you run it again.",
    "puede haberse ejecutado en parte: {cause}. Revisa lo que hizo antes de repetirla.",
)
ATTEMPT = Message("{cause} (attempt {number} of {limit})", "{cause} (intento {number} de {limit})")

# What cut it short
NEVER_STARTED = Message("its agent was never started", "su agente no llegó a arrancar")
EDITED = Message("its instructions changed during the run", "sus instrucciones cambiaron a medias")
MOVED = Message("it was moved or changed during its run", "se movió o cambió durante su ejecución")
STOPPED = Message("Sereno was stopped", "se paró Sereno")
TIMED_OUT = Message("timed out after {span}", "plazo agotado tras {span}")
LOST = Message("the run was lost, to a kill or a reboot", "la ejecución se perdió, por un kill o un reinicio")
OVER_BUDGET = Message("it reached its `max_cost_usd` of {cap}", "alcanzó su `coste_max_usd` de {cap}")
KILLED = Message("killed by {signal}", "terminado por {signal}")
EXITED = Message("exit {code}", "salida {code}")
UNAVAILABLE = Message("runner '{runner}' is unavailable: {cause}", "el ejecutor '{runner}' no está disponible: {cause}")
PUT_OFF = Message(
    "put off, though other cards on its runner work: {cause}",
    "aplazada, aunque otras tarjetas de su ejecutor funcionan: {cause}",
)

# What is wrong with a runner
CANNOT_START = Message(
    "its program cannot start: {cause}. Install it, or mend the runner in the config",
    "su programa no arranca: {cause}. Instálalo, o corrige el ejecutor en la config",
)
PROGRAM_MISSING = Message("{program} is missing or not executable", "{program} falta o no es ejecutable")
CANNOT_SAVE = Message("the vault cannot be saved: {cause}", "no se puede guardar el vault: {cause}")
CANNOT_CONFINE = Message("it cannot be confined: {cause}", "no se puede confinar: {cause}")
TOO_OLD = Message(
    "this `{program}` lacks an option that Sereno needs ({cause}). Update it",
    "a este `{program}` le falta una opción que Sereno necesita ({cause}). Actualízalo",
)
PROBE_HANGS = Message(
    "`{program}` does not answer. Try it in a terminal", "`{program}` no responde. Pruébalo en un terminal"
)
SANDBOX_FAILS = Message(
    "Codex's sandbox does not work ({cause}). Update Codex; on Linux, install bubblewrap and allow user namespaces",
    "el sandbox de Codex no funciona ({cause}). Actualiza Codex; en Linux, instala bubblewrap y permite los "
    "espacios de nombres de usuario",
)
NO_OUTER_SANDBOX = Message(
    "it needs the sandbox `srt`. Install that with `npm install -g @anthropic-ai/sandbox-runtime`; on Linux also "
    "install bubblewrap, socat and ripgrep",
    "necesita el sandbox `srt`. Instálalo con `npm install -g @anthropic-ai/sandbox-runtime`; en Linux instala también "
    "bubblewrap, socat y ripgrep",
)
OUTER_SANDBOX_FAILS = Message(
    "the sandbox `srt` does not work ({cause}). Update @anthropic-ai/sandbox-runtime; on Linux, install bubblewrap, "
    "socat and ripgrep, and allow user namespaces",
    "el sandbox `srt` no funciona ({cause}). Actualiza @anthropic-ai/sandbox-runtime; en Linux, instala bubblewrap, "
    "socat y ripgrep, y permite los espacios de nombres de usuario",
)
UNREADABLE_SETTINGS = Message("{path} cannot be read: {cause}", "no se puede leer {path}: {cause}")
TOO_MANY_PROTECTED = Message(
    "the vault has over {count} dot-paths, such as {path}, each of which is guarded. Move them, or use Claude Code",
    "el vault tiene más de {count} rutas con punto, como {path}, y el sandbox debe proteger cada una. Sácalas, o usa "
    "Claude Code",
)
NAME_IS_PATTERN = Message(
    "Codex cannot guard {path}, since it takes * ? [ and ] for a pattern. Rename that folder, or use Claude Code",
    "Codex no puede proteger {path}, porque toma * ? [ y ] por un patrón. Renombra esa carpeta, o usa Claude Code",
)
LINKED_CONFIG = Message(
    "{name} is a symbolic link, which a sandbox cannot guard. Make it a folder, or use Claude Code",
    "{name} es un enlace simbólico, que un sandbox no puede proteger. Hazlo carpeta, o usa Claude Code",
)
OWN_CONFIG_UNREADABLE = Message(
    "its login is in {path}, which cannot be read: {cause}", "su acceso está en {path}, que no se puede leer: {cause}"
)
NO_TOOLS = Message(
    "Claude Code did not start Sereno's tools (the server is {status}). Check that managed settings allow an MCP "
    "server named `sereno`",
    "Claude Code no ha arrancado las herramientas de Sereno (el servidor está {status}). Comprueba que los ajustes "
    "gestionados permiten un servidor MCP llamado `sereno`",
)
NO_HOOKS = Message(
    "Claude Code runs no hooks here, and Sereno guards its shell with one. Allow hooks, or take `Bash` out of `allow`",
    "Claude Code no ejecuta hooks aquí, y Sereno vigila su shell con uno. Permite los hooks, o quita `Bash` de `allow`",
)
TRY_LATER = Message("it exited with 75", "salió con 75")
LOG_IN = Message("{error}. Log in to `{program}` again", "{error}. Vuelve a iniciar sesión en `{program}`")
RESETS_AT = Message("{error}. It resets at {time}", "{error}. Se renueva el {time}")
PLAN_LIMIT = Message("the plan's limit is reached", "se ha alcanzado el límite del plan")

# Remarks
NEW_FIELDS = Message("fields appeared during the run: {names}", "aparecieron campos durante la ejecución: {names}")
EDITED_LATE = Message(
    "its instructions changed late in the run, and the agent had the old ones",
    "sus instrucciones cambiaron al final de la ejecución, y el agente tenía las antiguas",
)
BLOCKED_LATE = Message("`blocked` was ticked after the verdict", "se marcó `bloqueada` después del veredicto")
UNCLEAN_END = Message("the agent did not end cleanly after its verdict", "el agente no terminó bien tras su veredicto")
COST = Message("estimated cost: {cost} ({span})", "coste estimado: {cost} ({span})")
NO_COST = Message("no cost was reported: the day is charged {cap}", "no informó del coste: se cargan {cap}")

# An agent that speaks the Agent Client Protocol
BROKEN_PROTOCOL = Message(
    "it does not speak the Agent Client Protocol properly ({cause})",
    "no habla bien el Agent Client Protocol ({cause})",
)
HUNG_UP = Message("it ended before it had answered ({words})", "terminó antes de responder ({words})")
STOPPED_ANSWERING = Message("it has not answered for {span}", "lleva {span} sin responder")
ASKS_TO_LOG_IN = Message("it asks for a login", "pide iniciar sesión")
FLOODS = Message("it floods its output", "inunda su salida")
GETS_NO_REPLY = Message(
    "its model has not replied for {span}, which may be a quota that it keeps retrying",
    "su modelo lleva {span} sin responder, quizá por una cuota que sigue reintentando",
)
STOPPED_EARLY = Message("it stopped early ({reason})", "paró antes de tiempo ({reason})")
NO_SUCH_MODEL = Message(
    "it does not offer the model '{model}'. Take `model` out of the profile, or name it in the runner's `args`",
    "no ofrece el modelo '{model}'. Quita `modelo` del perfil, o ponlo en los `args` del ejecutor",
)
