"""What is sent and when."""

import os
from datetime import datetime

import apprise
import pytest

from harness.world import FINISH
from sereno.config.destinations import Replying
from sereno.config.schema import Notifier
from sereno.home.alerts import ActiveAlerts, Alert, Kind
from sereno.home.questions import Asks, Question
from sereno.text import times
from sereno.text.times import DAY, HOUR
from sereno.text.vocabulary import Language
from sereno_notifier import service
from sereno_notifier.push import apprise_process, outbox
from sereno_notifier.push.compose import compose, in_messages
from sereno_notifier.push.message import Entry, Push, Urgency
from sereno_notifier.push.outbox import Delivered
from sereno_notifier.push.send import Parcel, send

NOON = datetime(2030, 1, 1, 12).timestamp()
BLOCKED = Alert("blocked-a", Kind.BLOCKED, "A", "why", NOON, "Board/pending/A.md")
COLD = Alert("heartbeat-watcher", Kind.HEARTBEAT, "watcher", "cold", NOON)
LINK = "obsidian://open?vault=My%20Vault&file=a%26b%20100%25"


def owed(record, active, now, **limits):
    return [alert.kind for alert in outbox.owed(record, active, Notifier(**limits), Language.EN, now)]


def test_an_alert_is_told_once_and_then_once_a_day():
    record = outbox.delivered(Delivered(0), [BLOCKED], [BLOCKED], NOON)
    assert [owed(record, [BLOCKED], NOON + wait) for wait in (1, DAY - 1, DAY)] == [[], [], ["blocked"]]
    assert owed(record, [], NOON + DAY) == []


def test_quiet_hours_and_the_hourly_cap_defer_all_but_the_urgent():
    both, quiet = [BLOCKED, COLD], {"quiet_hours": "23:00-07:00"}
    assert owed(Delivered(0), both, NOON + 14 * HOUR, **quiet) == ["heartbeat"]
    assert owed(Delivered(0), both, NOON + 19 * HOUR, **quiet) == ["blocked", "heartbeat"]
    busy = Delivered(0, {}, (NOON - 60, NOON - 30))
    assert owed(busy, both, NOON, max_per_hour=2) == ["heartbeat"]
    assert owed(busy, both, NOON + HOUR - 60, max_per_hour=2) == ["blocked", "heartbeat"]


def test_an_all_clear_is_sent_once():
    record = outbox.delivered(Delivered(0), [COLD], [COLD], NOON)
    notice = outbox.owed(record, [], Notifier(), Language.EN, NOON + 5)
    assert [alert.kind for alert in notice] == ["cleared"]
    assert outbox.delivered(record, notice, [], NOON + 5).told == {}


def answer_in_turn(record, active, now, deaf_until=0.0):
    """Deliver what is owed, and return the titles of the questions that went by themselves."""
    alone = []
    for message in in_messages(
        outbox.owed(record, active, Notifier(), Language.EN, now, deaf_until), Replying.BY_BUTTON
    ):
        record = outbox.delivered(record, message, active, now, offered=len(message) == 1)
        alone += [message[0].title] if len(message) == 1 else []
    return record, alone


def questions(count):
    return [
        Alert(f"q{n}", Kind.BLOCKED, str(n), "", NOON + n, question=Question(Asks.STUCK, "id", "card"))
        for n in range(count)
    ]


def test_answering_many_questions_gives_each_its_turn_and_holds_back_no_alert():
    record, active, offered = Delivered(0), questions(20), []
    while active:
        record, alone = answer_in_turn(record, active, NOON)
        offered, active = offered + alone, active[1:]
    assert (sorted(map(int, offered)), owed(record, [BLOCKED], NOON)) == (list(range(20)), ["blocked"])


def test_questions_that_are_sent_again_in_a_crowd_get_their_turn_again_and_a_wrong_clock_sends_none():
    record, active = Delivered(0), questions(6)
    for count in (3, 6):
        record, _ = answer_in_turn(record, active[:count], NOON)
    assert answer_in_turn(record, active, NOON + 1, deaf_until=NOON + DAY)[1] == []
    record, first = answer_in_turn(record, active, NOON + 13 * HOUR, deaf_until=NOON + 13 * HOUR)
    _, second = answer_in_turn(record, active[3:], NOON + 13 * HOUR, deaf_until=NOON + 13 * HOUR)
    assert first + second == list("012345")


def test_the_report_and_a_receipt_are_never_merged_into_an_alert():
    report, receipt = (Alert(kind, kind, "A", "text", NOON, once=True) for kind in (Kind.REPORT, Kind.RECEIPT))
    assert in_messages([report, BLOCKED, receipt, COLD], Replying.BY_BUTTON) == [[BLOCKED, COLD], [report], [receipt]]
    assert owed(Delivered(0), [report, receipt], NOON, quiet_hours="11:00-13:00") == ["receipt"]


def test_a_push_about_one_card_has_its_title_and_plain_words(phone):
    alert = Alert("a", Kind.STALE, "Plan", "waits for [[Notes/Trip|the trip]]. Tick `blocked`.", NOON, "Plan.md", LINK)
    assert send(f"ntfy://{phone.address}/topic?mode=private", compose([alert], "notes", Language.EN, NOON)) is None
    [push] = phone.pushes
    assert (push["title"], push["message"]) == ("Plan (stuck)", "waits for the trip. Tick “blocked”.")


@pytest.mark.parametrize(
    ("output", "opened"), [("https://example.com/a", "https://example.com/a"), ("ftp://a/b", "=Post")]
)
def test_a_results_tap_opens_a_web_page_but_no_other_address(world, night, output, opened):
    world.card("Post", "notify: true", script=f"sereno done {output}")
    night.dispatch()
    night.watch()
    assert ActiveAlerts.load(night.home).results[0].link.endswith(opened)


def test_bark_gets_its_level_and_its_link(phone):
    message = Push("title", [Entry("name", "text", LINK)], Urgency.URGENT)
    assert send(f"bark://{phone.address}/device", message) is None
    assert (phone.pushes[0]["level"], phone.pushes[0]["url"]) == ("timeSensitive", LINK)


def test_pushover_gets_its_priority_its_link_and_no_more_than_it_takes(phone, monkeypatch):
    url = f"pover://{'u' * 30}@{'t' * 30}"
    monkeypatch.setattr(type(apprise.Apprise.instantiate(url)), "notify_url", f"http://{phone.address}/")
    message = Push("title", [Entry(f"card {n}", "x" * 300, LINK) for n in range(30)], Urgency.URGENT)
    assert apprise_process.deliver(Parcel(url, message, os.getppid())) is None
    [push] = phone.pushes
    assert (push["priority"], push["url"]) == ("1", LINK)
    assert len(push["message"]) <= 1024
    assert "card 29" in push["message"]


def test_a_healthy_week_sends_only_reports_one_notice_of_a_draft_and_one_a_day_of_a_quiet_folder(
    world, phone, night_of
):
    limits = {"heartbeat_every": "15s", "heartbeat_cold": "2m", "invalid_after": "2m"}
    world.configure(
        notifier={"urls": [phone.url], "group_for": "0s", "report_at": "08:00", "max_per_hour": 10}, watchdog=limits
    )
    world.card("Sift", "schedule: daily 01:00", column="scheduled", script=FINISH)
    world.card("Write", "schedule: daily 02:00\nafter: '[[Sift]]'", column="scheduled", script=FINISH)
    world.card("Inbox", "schedule: every 30m", column="scheduled", script="sereno nothing 'the folder is empty'")
    night = night_of(world, "2030-01-07T09:00:05")
    world.card("Idea", "draft: true", f"Some day.\n## Log\n- {times.minute(night.clock())} me: noted\n")
    end = night.clock() + 7 * DAY
    while night.clock() < end:
        night.watch()  # on waking, the watchdog may well be first
        night.dispatch()
        night.watch()
        night.notify()
        bedtime = times.minute(night.clock()).endswith("23:00") and datetime.fromtimestamp(night.clock()).day % 2
        night.sleeps(7 * HOUR) if bedtime else night.passes(HOUR / 2)
    titles = [push["title"].removeprefix("Sereno test: ") for push in phone.pushes]
    assert {title: titles.count(title) for title in titles} == {
        "morning report": 7,
        "Idea (stuck, 24 h)": 1,
        "Inbox (keeps finding nothing)": 6,
    }
    assert len([title for title in world.titles("done") if title.startswith("Write")]) == 7
    report = (world.folder("reports") / "Report 2030-01-12.md").read_text()
    assert "Every copy that was due was made by [[Sift]], [[Write]]." in report
    assert "[[Inbox]] made a copy for 35 of its 48 slots. Slots missed: 13, " in report
    assert "The machine slept from 2030-01-11 23:00 to 2030-01-12 06:00 (7 h)." in report
    assert "[[Write 2030-01-12 0200]] finished (06:00, 0 s). See [[out-" in report
    assert report.count("[[Inbox]] ran 3") == 1


def test_typing_in_a_long_blocked_card_and_answering_it_sends_nothing_more(world, phone, night_of):
    limits = {"dispatcher": {"settle": "30s"}, "watchdog": {"invalid_after": "2m"}}
    world.configure(notifier={"urls": [phone.url], "group_for": "0s"}, **limits)
    night = night_of(world)
    world.card("Old", "blocked: true", f"Do it.\n## Log\n- {times.minute(night.clock() - 73 * HOUR)} me: stuck\n")
    for old, new in (("", ""), ("true", "true: ?"), ("true: ?", "true"), ("true", "false")):
        world.edit("Old", old, new)
        night.watch()
        night.notify()
    assert [push["title"] for push in phone.pushes] == ["Old (blocked, 73 h)"]


def test_a_result_outlasts_a_long_sleep_and_a_pause_is_not_cleared_by_one(world, phone, night_of):
    world.configure(notifier={"urls": [phone.url], "group_for": "0s"}, dispatcher={"retry_after": "1m"})
    night = night_of(world)
    night.notify()
    world.card("Question", "notify: true")
    night.watch()
    night.dispatch()
    world.card("Unlucky", script="exit 75")
    night.dispatch()
    since = world.history().pauses.get("sh").since
    night.sleeps(34 * HOUR)
    night.dispatch()
    night.watch()
    night.notify()
    assert phone.about("Question\ndone")
    assert world.history().pauses.get("sh").since == since


def test_a_report_that_cannot_be_written_is_an_alert(world, phone, night_of):
    world.configure(notifier={"urls": [phone.url], "group_for": "0s", "report_at": "08:00"})
    world.folder("reports").rmdir()
    world.folder("reports").touch()
    night = night_of(world, "2030-01-01T07:00")
    for _ in range(2):
        night.watch()
        night.notify()
        night.passes(2 * HOUR)
    assert "could not be written" in phone.hears("morning report (needs a look)")["message"]


def test_touching_a_stale_card_does_not_raise_its_alert_anew(world, night):
    world.configure(dispatcher={"settle": "30s"})
    world.card("First", "draft: true")
    world.card("Old", "after: First", age=30 * HOUR)
    [before] = night.watch()
    world.path("Old").touch()
    assert [(alert.id, alert.since) for alert in night.watch()] == [(before.id, before.since)]


def test_the_watchdog_is_not_blamed_for_the_beats_that_a_full_disk_kept_from_it(world, night, phone):
    world.configure(notifier={"urls": [phone.url], "group_for": "0s"})
    night.watch()
    night.notify()
    for error, seconds in (("No space left on device", 600), ("", 1), ("", 1)):
        night.service(service.Notifier).context.home_error = error
        night.passes(seconds)
        night.notify()
    assert (len(phone.about("No space left")), phone.about("watchdog (stopped)")) == (1, [])
    for _ in range(2):
        night.passes(60)
        night.notify()
    assert phone.about("watchdog (stopped)")
