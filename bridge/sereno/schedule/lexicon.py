"""Every word that a schedule may hold, in either language, and the one token that stands for it."""

import re

from msgspec import Struct

from sereno.errors import did_you_mean
from sereno.schedule.timetable import Unreadable
from sereno.text.catalogue import schedule_errors
from sereno.text.vocabulary import MONTHS, WEEKDAYS

DAY_TOKENS = [names[0][:3] for names in WEEKDAYS]
MONTH_TOKENS = [names[0] for names in MONTHS]

_THE_MONTH = r"(?:the |each |every |cada )?(?:month|mes)\b"
# Tried in order, before the single words. Each is rewritten in words of the table below.
_IDIOMS = {
    r"(?<=\d) ?([ap])\. ?m\b\.?": r"\1m",
    r"(every|cada) (\d+),(\d+)": r"\1 \2.\3",
    r"^(?:run|runs|repeat|repeats|ejecutar|repetir) |\bo['’ ]?clock\b|\bsharp\b|\ben punto\b|(?<=every )single ": " ",
    r"\b(?:at (?:the )?)?top of (?:the|every|each) hour\b": "every hour",
    r"((?:\bhour(?:ly|s)?|\d ?h|60 minutes|\bat \d\d?(?: ?[ap]m)?)\b.*) on the hour\b": r"\1",
    r"^on the hour,? (?=every (?:\d+ )?hour)": "",
    r"\bon the hour\b": "every hour",
    r"\b(primer|ultimo) dia de semana\b": r"\1 dia de la semana",
    r"\bon the half[ -]hour\b": "at :30",
    r"\b(?:half[ -](?:an[ -])?hour|media hora)\b": "30 min",
    r"\b(?:quarter[ -](?:of an[ -])?hour|cuarto de hora)\b": "15 min",
    r"\bhalf[ -]hourly\b": "every 30 min",
    r"(?<=every )hour and a half|(?<=cada )hora y media": "90 min",
    r"\b(?:every day of the week|(?:cada dia|todos los dias) de la semana)\b": "daily",
    r"\b(?:(?:entre|de) semana|dias? (?:entre semana|de diario|de semana))\b"
    r"(?<!fin de semana)(?<!fines de semana)": "weekdays",
    r"\b(?:(?:business|working|work|week)[ -]days?|dias? (?:laborables?|laborales?|habil(?:es)?))\b": "weekday",
    r"\bfin(?:es)? de semana\b": "weekend",
    r"^manana\b": "tomorrow",  # which is no word of a schedule
    r"^@(?=every )": "",
    r"\bl a v\b": "l-v",
    r"\b(mon|tue|wed|thu|lun|mar|mie)-(\w{3})-(\w{3})\b": r"\1, \2, \3",
    r"(?:los )?\b(lunes|martes|miercoles|jueves|viernes|sabados|domingos) alternos\b"
    r"(?!,? y |, (?!a las?\b|\d))": r"every other \1",
    r"\bcada (?:2|dos) (?=lunes|martes|miercoles|jueves|viernes|sabado|domingo)": "every other ",
    r"\bhalf past (\d\d?|[a-z]+)\b(?![:.]\d)": r"\1 +30",
    r"\b([1-3](?::\d\d)?) del mediodia\b": r"\1pm",
    r"(?<= a )(?:las )?24(?::00|h)?(?![\d:])": "00:00",
    r"\b(?:un dia si,? y? ?otro no|en dias alternos|dias alternos|(?:on )?alternate days)\b": "every 2 days",
    rf"\b(?:(?:at )?(?:the )?end of|(?:a )?fin(?:al|ales)? del?) {_THE_MONTH}": "last day of month",
    rf"\b(?:(?:at )?(?:the )?(?:start|beginning) of|(?:a )?primeros de) {_THE_MONTH}": "1st of month",
    r"\b(?:once|una vez) (?:a |an |per |each |every |al |a la |por |cada )": "every ",
    r"\bonce (?=daily|weekly|monthly)": "",
    r"\btwice\b": "2 times",
    r"\b(times|veces) (?:a|an|per|each|al|a la|por)\b": "times every",
    r"\b(?:a diario|todo el dia)\b": "daily",
    r"\ba partir del?\b": "starting",
    r"\b(?:but not|except for|not on)\b": "except",
    r"\b(?:at |al? )?(?:12(?::00)? (?:del? (?:la )?)?)?(?:noon|midday|mediodia)\b": "at 12pm",
    r"\b(?:at |a (?:la )?)?(?:12(?::00)? )?(?:midnight|medianoche)\b": "at 12am",
    r"\blas at\b": "at",
    r"\b(?:cada dia|todos los dias) (?=\d\d?(?:(?:,| y) \d\d?)* (?:a las? |del? (?:cada )?mes))": "dia ",
    r"\b(?:cada dia|todos los dias) (?=\d\d?(?:(?:,| y) \d\d?)*$)": "daily dia ",  # a date or an hour, and so refused
    r"\btodos los dias\b": "daily",
    r"\blas? (?=\d|una|dos|tres|cuatro|cinco|seis|siete|ocho|nueve|diez|once|doce)": "at ",
    r"(?:(?<=at )|(?<=\bel )|(?<=cada ))once\b": "11",  # anywhere else it is English
    r"\b(?:el|los) (?=\d)": "on ",
    r"(?<=a at )(\d\d?) y (2[4-9]|[3-5]\d)\b": r"\1:\2",
    r"\by media\b": "+30",
    r"\by cuarto\b(?! (?:lunes|martes|miercoles|jueves|viernes|sabado|domingo))": "+15",
    r"\bmenos cuarto\b": "+-15",
}
_NUMBERS = (
    "one un una uno, two dos, three tres, four cuatro, five cinco, six seis, seven siete, eight ocho, nine nueve, "
    "ten diez, eleven, twelve doce"
)
_SPELLINGS = {
    "": "the el la los las",
    "every": "every each cada todos todas all",
    "other": "other alternate",
    "at": "at @",
    "on": "on",
    "of": "of de del",
    "in": "in en por during durante",
    "and": "and y e & + , ; / plus",
    "to": "to through thru a al - – — →",
    "until": "until till hasta",
    "from": "from desde",
    "starting": "starting beginning empezando",
    "between": "between entre",
    "except": "except excluding excepto salvo menos",
    "past": "past",
    "times": "times veces",
    "am": "am",
    "pm": "pm",
    "second": "second segundo",  # which is also an ordinal
    "s": "s sec secs seconds seg segundos",
    "minute": "minute minuto",
    "m": "m min mins minutes minutos",
    "hour": "hour hora",
    "h": "h hr hrs hs hours horas",
    "day": "day dia",
    "days": "d days dias",
    "week": "week semana",
    "weeks": "w wk wks weeks semanas",
    "month": "month mes",
    "months": "months meses",
    "year": "year ano",
    "years": "years anos",
    "quarter": "quarter trimestre",
    "every hour": "hourly",
    "every day": "daily everyday diario diaria diariamente",
    "every week": "weekly semanal semanalmente",
    "every month": "monthly mensual mensualmente",
    "every quarter": "quarterly trimestral trimestralmente",
    "every year": "yearly annually anual anualmente",
    "every 2 weeks": "fortnightly",
    "2 weeks": "fortnight",
    "biweekly": "biweekly bi-weekly quincenal quincenalmente",
    "weekday": "weekday weekdays workday workdays laborable laborables",
    "weekend": "weekend weekends finde findes",
    "mon and wed and fri": "mwf",
    "mon to fri": "m-f l-v",
    "morning": "morning mornings manana mananas",
    "early": "madrugada madrugadas",
    "afternoon": "afternoon afternoons tarde tardes",
    "evening": "evening evenings",
    "night": "night nights noche noches",
    "every night": "nightly",
    "weekday night": "weeknight weeknights",
    "#1": "first primer primero primera primeros",
    "#2": "segunda",
    "#3": "third tercer tercero tercera",
    "#4": "fourth cuarto cuarta",
    "#5": "fifth quinto quinta",
    "#15": "fifteenth",
    "#-1": "last final ultimo ultima ultimos",
    **{str(number): words for number, words in enumerate(_NUMBERS.split(", "), 1)},
    "15": "fifteen quince",
    "20": "twenty veinte",
    "30": "thirty treinta",
    **{names[0]: " ".join(names) for names in MONTHS},
    **{names[0][:3]: " ".join([*names, f"{names[0]}s", f"{names[1]}s"]) for names in WEEKDAYS},
}
_TOKENS = {word: token for token, words in _SPELLINGS.items() for word in words.split()}
_ZONES = r"utc|gmt|z|[cewb]es?t|[ecmp][sd]?t|bst|ist|jst|aest|europe|america|asia"
_PIECE = re.compile(
    r"(?P<kept>\d{4}-\d\d-\d\d|\+-?(?:15|30)\b|\d\d?h\d\d\b|\d{0,2}:\d\d(?::\d\d)?|\d+\.\d+)"
    r"|(?P<ordinal>\d\d?)(?:st|nd|rd|th|\.?[º°ª]|er|ro|do|o)(?![a-z])|(?P<number>\d+)|(?P<word>m-f|l-v|bi-weekly|[a-z]+)\.?|\S",
    re.ASCII,
)


class Token(Struct, frozen=True):
    text: str
    typed: str  # the word that it came from, for an error


def tokens(words: str) -> list[Token]:
    for idiom, plain in _IDIOMS.items():
        words = re.sub(idiom, plain, words)
    found: list[Token] = []
    for piece in _PIECE.finditer(words):
        typed = piece["word"] or piece[0]
        meaning = (
            f"#{int(piece['ordinal'])}" if piece["ordinal"] else piece["kept"] or piece["number"] or _TOKENS.get(typed)
        )
        if meaning is None and re.fullmatch(_ZONES, typed):
            raise Unreadable(schedule_errors.TIME_ZONE)
        if meaning is None and typed not in "()":
            slips = (word for word in _TOKENS if word[0] == typed[0] and abs(len(word) - len(typed)) < 2)
            raise Unreadable(schedule_errors.UNKNOWN_WORD(word=typed, suggestion=did_you_mean(typed, slips)))
        found += [Token(text, typed) for text in (meaning or "").split()]
    if len(found) == 2 and "mar" in words.split() and any(token.text.isdigit() for token in found):
        raise Unreadable(schedule_errors.UNCLEAR_DAYS)  # a day of March, or an hour of Tuesday
    return [Token("march", "mar") if _is_march(found, place) else token for place, token in enumerate(found)]


def _is_march(found: list[Token], place: int) -> bool:
    """In Spanish "mar" is Tuesday, unless it stands among months or beside a date."""
    if found[place].typed != "mar":
        return False
    near = [token.text for token in found[max(0, place - 2) : place + 3] if token.typed != "mar"]
    after = [token.text for token in found[place + 1 : place + 3]]
    beside_a_date = len(after) == 2 and re.fullmatch(r"#?\d\d?", after[0]) and after[1] in ("at", "and")
    follows = place > 0 and found[place - 1].text in ("in", "of")
    return not set(near) & set(DAY_TOKENS) and bool(follows or beside_a_date or set(near) & set(MONTH_TOKENS))
