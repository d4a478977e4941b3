"""Why a `schedule` is refused, with the nearest form that works."""

from sereno.text.message import Message

REFUSED = Message("`schedule` is '{words}': {cause}", "`horario` vale '{words}': {cause}")
EMPTY = Message(
    "say when it runs, as `daily 01:15`, `weekdays 09:00` or `every 30m`.",
    "indica cuándo toca, como `diario 01:15`, `laborables 09:00` o `cada 30m`.",
)
TOO_LONG = Message(
    "it has over {count} characters. Split it into several schedules.",
    "pasa de {count} caracteres. Divídelo en varias programadas.",
)
UNKNOWN_WORD = Message(
    "'{word}' is not understood.{suggestion} Write it as `weekdays 09:00`, `monthly on the 1st at 09:00` or "
    "`every 30m`.",
    "no se entiende '{word}'.{suggestion} Escríbelo como `laborables 09:00`, `el día 1 a las 09:00` o `cada 30m`.",
)
OUT_OF_PLACE = Message(
    "'{word}' is not understood where it stands. Write it as `mon 09:00, fri 17:00` or `every 2 days at 09:00`.",
    "no se entiende '{word}' donde está. Escríbelo como `lun 09:00, vie 17:00` o `cada 2 días a las 09:00`.",
)
TIME_ZONE = Message(
    "times are local, so it cannot name a zone. Delete the zone, and set `timezone` in the config if need be.",
    "las horas son locales, así que no admite zona. Bórrala, y define `timezone` en la configuración si hace falta.",
)
NEEDS_TIME = Message(
    "it gives no time of day. Add one, as `{words} at 09:00`.", "falta la hora. Añádela, como `{words} a las 09:00`."
)
NEEDS_DAYS = Message(
    "it does not say on which days. Add them, as `daily {time}`.", "no dice qué días. Añádelos, como `diario {time}`."
)
NEEDS_WEEKDAY = Message(
    "it does not say which day of the week. Add it, as `every monday at {time}` or `every 2 weeks on friday at "
    "{time}`.",
    "no dice qué día de la semana. Añádelo, como `cada lunes a las {time}` o `cada 2 semanas el viernes a las {time}`.",
)
NEEDS_MONTH_DAY = Message(
    "it does not say which day of the month. Add it, as `monthly on the 1st at {time}` or `first monday {time}`.",
    "no dice qué día del mes. Añádelo, como `el día 1 a las {time}` o `primer lunes {time}`.",
)
NEEDS_DATE = Message(
    "it does not say which date. Add it, as `every year on january 1 at {time}`.",
    "no dice qué fecha. Añádela, como `cada año el 1 de enero a las {time}`.",
)
NEEDS_STEP = Message(
    "it gives a span of hours, but not how often. Add that, as `every hour {words}`; or list the times, as `09:00"
    " and 17:00`.",
    "da un tramo de horas, pero no cada cuánto. Añádelo, como `cada hora {words}`; o enumera las horas, como "
    "`09:00 y 17:00`.",
)
STEP_AND_TIME = Message(
    "it gives both an interval and a time. List the times; or give a span, as `every 2h from 09:00 to 17:00`.",
    "da un intervalo y además una hora. Enumera las horas; o da un tramo, como `cada 2h de 09:00 a 17:00`.",
)
BAD_STEP = Message(
    "an interval is a whole number of seconds, from 1s to 366 days. With days of the week it must be under a day.",
    "un intervalo es un número entero de segundos, de 1s a 366 días. Con días de la semana debe ser menor que un día.",
)
BAD_TIME = Message(
    "'{time}' is not a time of day. Write it as 09:30 or 21:30.",
    "'{time}' no es una hora. Escríbela como 09:30 o 21:30.",
)
UNCLEAR_TIME = Message(
    "'{time}' could be more than one time. Write each in 24 hours, as 05:00 or 17:00, with no word such as evening.",
    "'{time}' puede ser más de una hora. Escribe cada una en 24 horas, como 05:00 o 17:00, sin palabras como tarde.",
)
PAST_MIDNIGHT = Message(
    "past midnight it is already the next day. Name that day, as `saturday 02:00` for Friday night.",
    "pasada la medianoche ya es el día siguiente. Nombra ese día, como `sábado 02:00` para la noche del viernes.",
)
EVERY_SECOND = Message(
    "it could be every two weeks, or once a month. Write `every other friday`, or `second friday of the month`.",
    "puede ser cada dos semanas, o una vez al mes. Escribe `cada 2 semanas el viernes`, o `segundo viernes del mes`.",
)
WRONG_COUNT = Message(
    "it says {count} times, but lists {listed}. List each, as `twice a day at 09:00 and 17:00`.",
    "dice {count} veces, pero enumera {listed}. Enumera cada una, como `dos veces al día a las 09:00 y 17:00`.",
)
UNCLEAR_DAYS = Message(
    "its days could be read in more than one way. Give each group of days its time, as `mon 09:00, fri 17:00`; or"
    " make two schedules.",
    "sus días pueden leerse de varias maneras. Da a cada grupo de días su hora, como `lun 09:00, vie 17:00`; o "
    "haz dos programadas.",
)
NEVER = Message(
    "no such day ever comes. Check the day and the month.", "ese día no llega nunca. Revisa el día y el mes."
)
BAD_CRON = Message(
    'it is not valid cron. That has five fields, as "15 1 * * *": minute, hour, day of the month, month and day '
    "of the week.",
    'no es un cron válido. Lleva cinco campos, como "15 1 * * *": minuto, hora, día del mes, mes y día de la semana.',
)
CRON_STEP = Message(
    "cron starts counting again at {size}, so it cannot step by {step}. Write it as `every {step}{unit}`.",
    "cron vuelve a contar al llegar a {size}, así que no puede ir de {step} en {step}. Escribe `cada {step}{unit}`.",
)
BAD_RULE = Message(
    "'{part}' is not understood in this RRULE. Write it as FREQ=WEEKLY;BYDAY=MO;BYHOUR=9, or in words.",
    "no se entiende '{part}' en esta RRULE. Escríbela como FREQ=WEEKLY;BYDAY=MO;BYHOUR=9, o con palabras.",
)
RULE_NEEDS = Message(
    "this RRULE leaves {part} open. Add that, or a DTSTART with a date and a time, as DTSTART:20270104T090000.",
    "a esta RRULE le falta {part}. Añádelo, o un DTSTART con fecha y hora, como DTSTART:20270104T090000.",
)
NEEDS_WHOLE_DATE = Message(
    "a first or a last day must be a whole date, as `starting 2027-03-01` or `until 2027-06-30`.",
    "el primer día o el último debe ser una fecha entera, como `desde 2027-03-01` o `hasta 2027-06-30`.",
)
