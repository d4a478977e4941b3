"""`{{date}}` and `{{yesterday}}`."""

from datetime import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sereno.text.placeholders import filled
from sereno.text.times import DAY
from sereno.text.vocabulary import Language


@pytest.mark.parametrize(
    ("text", "language", "expected"),
    [
        ("{{date}} {{ Yesterday }} {{title}}", "en", "2027-01-02 2027-01-01 {{title}}"),
        ("{{date:dddd, MMMM Do YYYY, h:mm a}}", "en", "Saturday, January 2nd 2027, 1:05 pm"),
        ("{{date:GGGG-[W]WW}} {{date:gggg-[W]ww}} {{date:[Q]Q YY/MM/DDDD}}", "en", "2026-W53 2027-W01 Q1 27/01/002"),
        ("{{fecha:dddd D [de] MMMM}}, {{ayer:ddd YYYYMMDDHHmm}}", "es", "sábado 2 de enero, vie. 202701011305"),
    ],
)
def test_obsidians_formats(text, language, expected):
    assert filled(text, datetime(2027, 1, 2, 13, 5).timestamp(), Language(language)) == expected


@given(st.datetimes(datetime(2000, 1, 1), datetime(2090, 1, 1)))
def test_any_day_agrees_with_strftime(when):
    when = datetime.fromtimestamp(when.timestamp())
    ours = filled("{{date:YYYY MM DD DDDD HH hh mm ss GGGG WW E d ddd MMM}}", when.timestamp(), Language.EN)
    assert ours == f"{when:%Y %m %d %j %H %I %M %S %G %V %u %w %a %b}"


def test_yesterday_is_the_day_before_on_the_night_after_a_short_one(zone):
    zone("Europe/Madrid")
    assert filled("{{yesterday}}", datetime(2030, 4, 1, 0, 30).timestamp(), Language.EN) == "2030-03-31"


def test_a_late_copy_gets_its_slots_day_and_the_schedule_keeps_its_placeholders(world, night_of):
    world.save(world.vault / "Daily/2030-01-01.md", "Text.")
    header = 'schedule: daily 23:00\ninputs: "[[Daily/{{yesterday}}]]"'
    world.card("Digest", header, "Write Digest {{date}}.\n", "scheduled")
    night = night_of(world, "2030-01-02T12:00")
    night.dispatch()
    night.sleeps(DAY * 0.75)
    night.dispatch()
    assert world.wait("Digest 2030-01-02 2300", "done").inputs == ("[[Daily/2030-01-01]]",)
    assert "Write Digest 2030-01-02." in world.prompt("Digest 2030-01-02 2300")
    assert header in world.text("Digest")
