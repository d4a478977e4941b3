"""How a `schedule` was understood, in plain words."""

from sereno.text.message import Message

AND = Message("{first} and {last}", "{first} y {last}")
RANGE = Message("{first} to {last}", "{first} a {last}")
EVERY_DAY = Message("every day", "todos los días")
EVERY_WEEKDAY = Message("every {days}", "cada {days}")
ON_DATES = Message("on day {days} of the month", "el día {days} del mes")
ON_LAST_DAY = Message("on the last day of the month", "el último día del mes")
ON_DAY_FROM_END = Message("on day {day} from the end of the month", "el día {day} desde el final del mes")
ON_NTH = Message("on the {nth} {day} of the month", "el {nth} {day} del mes")
ON_NTH_OF_THESE = Message(
    "on the {nth} day of the month among these: {days}", "el {nth} día del mes de entre estos: {days}"
)
IF_ALSO = Message("{days}, when that is also {other}", "{days}, si además es {other}")
IN_MONTHS = Message("{days}, in {months}", "{days}, en {months}")
AT = Message("at {times}", "a las {times}")
EVERY = Message("every {span}", "cada {span}")
EVERY_BETWEEN = Message("every {span} from {first} to {last}", "cada {span} de {first} a {last}")
TIMES_A_DAY = Message(
    "{count} times, unevenly, from {first} to {last}", "{count} veces, a intervalos desiguales, de {first} a {last}"
)
EVERY_N_DAYS = Message("{slots}, but only one day in {count}", "{slots}, pero solo un día de cada {count}")
EVERY_N_WEEKS = Message("{slots}, but only one week in {count}", "{slots}, pero solo una semana de cada {count}")
EVERY_N_MONTHS = Message("{slots}, but only one month in {count}", "{slots}, pero solo un mes de cada {count}")
EVERY_N_YEARS = Message("{slots}, but only one year in {count}", "{slots}, pero solo un año de cada {count}")
DAYS_APART = Message("every {count} days", "cada {count} días")
STARTING = Message("{slots}, from {day}", "{slots}, desde el {day}")
UNTIL = Message("{slots}, until {day}", "{slots}, hasta el {day}")
FIRST = Message("first", "primer")
SECOND = Message("second", "segundo")
THIRD = Message("third", "tercer")
FOURTH = Message("fourth", "cuarto")
FIFTH = Message("fifth", "quinto")
LAST = Message("last", "último")
NUMBERED = Message("no. {number}", "n.º {number}")
