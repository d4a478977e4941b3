"""Buttons, against a real ntfy server. Each case must cause the one answer that was meant, or none."""

import json
import re
import signal

import pytest

from harness.ntfy import labels
from harness.world import ASK, FINISH, files_in
from sereno.text.times import DAY, HOUR
from sereno_notifier.service import Notifier

WHICH = f"{ASK} 'Which draft?' --option Short --option Long\n{FINISH}"


@pytest.fixture
def server(world, ntfy):
    started = ntfy()
    world.configure(notifier={"urls": [started.url()], "replies": True}, watchdog={"dead_after": ""})
    return started


@pytest.fixture
def push(world, server):
    world.card("Pick", script=WHICH)
    world.up()
    return server.hears("Which draft?")


def answers_on(world, title="Pick"):
    return re.findall(r" owner: (.*)", world.text(title))


def all_is_heard(world, server, title="Witness"):
    """Replies are taken in order, so once a later one has acted, no earlier one is still to come."""
    world.card(title, "blocked: true")
    server.tap(server.hears(f"{title} (blocked"), "Cancel")
    world.wait(title, "done")
    server.hears("Cancelled")


def test_a_tap_reaches_the_agent_and_a_double_tap_counts_once(world, server, push):
    assert (push["title"], labels(push)) == ("Pick (needs an answer)", ["Short", "Long"])
    assert push["message"] == "Which draft?\n1. Short\n2. Long"
    assert not re.search("right|Basic|headers", json.dumps(push["actions"]))
    for label in ("Long", "Long", "Short"):
        server.tap(push, label)
    world.wait("Pick", "done")
    assert "The owner answered: Long" in world.prompt("Pick")
    assert [server.hears(text)["priority"] for text in ("Answered: Long", "Nothing changed")] == [2, 2]
    assert (answers_on(world), len(world.launches())) == (["Long"], 2)


def test_a_tap_does_not_answer_the_cards_next_question(world, server, push):
    world.script("Pick", "sereno block 'Sure?' --option Short --option Long")
    world.sereno("answer", "Pick", "Short")
    server.hears("Sure?")
    server.tap(push, "Long")
    server.hears("Nothing changed")
    assert (answers_on(world), world.read("Pick").blocked) == (["Short"], True)


@pytest.mark.parametrize("edit", [("[ ] Short", "[x] Short"), ("blocked: true", "blocked: false")])
def test_an_answer_in_obsidian_stands_even_before_sereno_has_acted_on_it(world, server, edit):
    world.configure(dispatcher={"settle": "1h"})
    world.card("Pick", script=WHICH, age=2 * HOUR)
    world.up()
    push = server.hears("Which draft?")
    world.wait("Pick", "pending")
    world.edit("Pick", *edit)
    before = world.text("Pick")
    server.tap(push, "Long")
    server.hears("Nothing changed")
    assert world.text("Pick") == before


def test_altered_and_invented_tokens_typed_text_and_a_flood_of_junk_do_nothing(world, server, push):
    token = push["actions"][0]["body"]
    offer, secret = token.split(".")
    altered = [token[:-1] + "01"[token[-1] == "0"], f"{offer}.{'0' * 32}", f"{'0' * 12}.{secret}", f"{token} Long"]
    for text in (*altered, offer, "Short", "#1", "../../config.toml", "{", "\0", *(f"junk {n}" for n in range(2000))):
        server.post(text)
    all_is_heard(world, server)
    assert (world.read("Pick").blocked, server.about("Nothing changed")) == (True, [])
    server.tap(push, "Long")
    world.wait("Pick", "done")


def test_a_tap_while_sereno_is_stopped_counts_once_however_often_the_cache_is_replayed(world, server, push):
    world.script("Pick", "sereno block 'Sure?' --option Short --option Long")
    world.sereno("down")
    server.tap(push, "Long")
    world.up()
    server.hears("Sure?")
    server.hears("Answered: Long")
    world.sereno("down")
    world.up()
    all_is_heard(world, server)
    assert (answers_on(world), len(server.about("Answered")), server.about("Nothing changed")) == (["Long"], 1, [])


def test_a_restart_between_the_tap_and_its_effect_loses_nothing(world, server, push):
    world.kill("dispatcher", signal.SIGSTOP)
    server.tap(push, "Long")
    world.until(lambda: list(world.home.glob("replies/waiting/*.json")))
    world.close()
    world.up()
    world.wait("Pick", "done")
    all_is_heard(world, server)
    assert answers_on(world) == ["Long"]


def test_a_button_works_once_though_the_card_is_blocked_again_in_the_same_way(world, server):
    world.card("Idea", "blocked: true\ndraft: true\nid: idea")
    world.up()
    push = server.hears("Idea (blocked")
    server.tap(push, "Retry")
    world.wait("Idea", "pending", blocked=False)
    world.edit("Idea", "blocked: false", "blocked: true")
    server.tap(push, "Cancel")
    server.hears("Nothing changed")
    assert world.read("Idea").column == "pending"


@pytest.mark.parametrize(
    "offered",
    [
        ["a, b; c=d", "say \"hi\" and 'bye' \\", "🚀 =?UTF-8?B?Ig==?= 50%"],
        ["😀" * 200, "😀" * 199 + "!", "字 & " * 49 + "字"],
    ],
)
def test_awkward_options_lose_no_alert_and_arrive_whole(world, server, offered):
    world.card("Pick", "draft: true")
    world.sereno("block", "--card", "Pick", "Which? " * 500, *(f"--option={each}" for each in offered))
    world.up()
    push = server.hears("Which?")
    assert labels(push) == offered or [label[:2] for label in labels(push)] == ["1.", "2.", "3."]
    assert len(json.dumps(push, ensure_ascii=False).encode()) < 4000
    server.post(push["actions"][1]["body"])
    world.wait("Pick", "pending", blocked=False)
    assert world.until(lambda: world.history().answers.get(world.read("Pick").key)).answer == offered[1]


def test_three_questions_go_alone_and_the_others_get_their_buttons_in_turn(world, server):
    for number in range(5):
        world.card(f"Card {number}", "blocked: true\nreason: why", age=HOUR - number)
    world.up()
    server.hears("Card 2 (needs")
    crowd, *alone = server.messages()
    assert (crowd["title"], labels(crowd)) == ("Sereno test: Card 3, Card 4", [])
    assert list(map(labels, alone)) == [["Retry", "Cancel"]] * 3
    server.tap(alone[0], "Cancel")
    assert labels(server.hears("Card 3", count=2)) == ["Retry", "Cancel"]
    assert len(server.about("Card 4")) == 1


def test_the_undo_button_takes_back_the_run_that_removed_notes(world, server):
    for number in range(5):
        world.save(world.vault / f"Notes/{number}.md", f"Note {number}\n")
    before = files_in(world.vault)
    world.card("Tidy", script="rm -r Notes; sereno nothing 'all well'")
    world.up()
    server.tap(server.hears("Tidy (removed notes)"), "Undo")
    world.until(lambda: files_in(world.vault) == before)


def test_trouble_with_replies_is_reported_and_delays_no_alert(world, server):
    server.manage("user", "add", "writer")
    server.manage("access", "writer", "alerts", "read-write")
    world.configure(notifier={"urls": [server.url().replace("me:", "writer:")]})
    world.card("Pick", script=WHICH)
    world.up()
    server.hears("Which draft?")
    assert "HTTP 403" in server.hears("not being heard")["message"]
    assert re.search("FAIL  replies: .*ntfy access", world.sereno("doctor", ok=False).stdout)
    server.manage("access", "writer", "alerts-replies", "read-only")
    world.until(lambda: not world.alerts("replies"), 60)


def test_the_follower_outlasts_its_server(world, server, push):
    server.close()
    world.until(lambda: world.alerts("replies"))
    server.start()
    server.tap(push, "Long")
    world.wait("Pick", "done")


def test_phone_and_doctor_try_the_round_trip(world, ntfy):
    server = ntfy(takes_taps=False)
    assert "Replies are off" in world.sereno("phone", server.url()).stdout
    assert "ntfy access everyone" in world.refusal("phone", server.url(), "--replies")
    server.manage("access", "everyone", "*", "read-write")
    assert "ok    replies" in world.sereno("doctor", ok=None).stdout
    world.configure()
    assert "Replies are on" in world.sereno("phone", "--server", server.address).stdout
    assert "replies = true" in (world.home / "config.toml").read_text()
    assert "Not saved" in world.refusal("phone", server.url())
    world.sereno("phone", "--server", server.address, "--no-replies")
    assert "Replies are off" in world.sereno("phone", "--server", server.address).stdout


def test_a_server_that_takes_messages_but_no_listener_is_reported(world, phone):
    phone.drops_listeners = True
    world.configure(notifier={"urls": [f"ntfy://{phone.address}/a?mode=private"], "replies": True})
    world.configure(watchdog={"dead_after": ""})
    world.up()
    world.until(lambda: world.alerts("replies"))
    world.card("Pick", script=WHICH)
    phone.hears("not being heard", 60)
    assert "Which draft?" in phone.pushes[0]["message"]


@pytest.mark.parametrize(("hours", "pushes"), [(8, 1), (13, 2)])
def test_after_a_sleep_longer_than_the_server_keeps_a_tap_the_question_is_sent_again(
    world, server, night_of, hours, pushes
):
    world.configure(notifier={"group_for": "0s"})
    world.card("Pick", script=WHICH)
    night = night_of(world)

    def listens():
        night.notify()
        followers = night.service(Notifier).listener.followers.values()
        return any(each.hearing.last == night.clock() for each in followers)

    night.dispatch()
    night.watch()
    for seconds in (1, hours * HOUR, 60):
        night.sleeps(seconds)
        world.until(listens)
        night.notify()
    assert len(server.about("Which draft?")) == pushes


def test_three_nights_publish_only_the_drafts_that_were_approved(world, server, night_of):
    world.configure(notifier={"group_for": "0s"})
    write = 'mkdir -p Drafts; echo text > "Drafts/$title.md"; sereno done "Drafts/$title.md"'
    approved = (
        r"""sed -n '/^# What the owner approved/,/^# The card/s/^- \[\[\(.*\)\]\]$/\1/p' "$scripts/$title.prompt" """
    )
    world.card("Sift", "schedule: daily 01:00", column="scheduled")
    world.card("Write", "schedule: daily 02:00\nafter: Sift", column="scheduled", script=write)
    world.profile("publisher", "runner: sh\nask_first: true")
    publish = f"{approved} >> Published.md; sereno done Published.md"
    world.card("Publish", "schedule: daily 03:00\nafter: Write\nprofile: publisher", column="scheduled", script=publish)
    night = night_of(world, "2030-01-01T00:00:05")
    night.dispatch()
    for day, choice in enumerate(("Reject", "Approve", "Approve"), 1):
        for _ in range(3):
            night.passes(HOUR)
            night.dispatch()
        night.watch()
        night.notify()
        push = server.hears(f"Publish 2030-01-0{day} 0300 (needs approval)")
        assert f"made Drafts/Write 2030-01-0{day} 0200.md." in push["message"]
        server.tap(push, choice)
        world.until(lambda day=day: night.dispatch() or f"Publish 2030-01-0{day} 0300" in world.titles("done"))
        night.passes(DAY - 3 * HOUR)
    published = (world.vault / "Published.md").read_text().splitlines()
    assert published == ["Drafts/Write 2030-01-02 0200.md", "Drafts/Write 2030-01-03 0200.md"]
