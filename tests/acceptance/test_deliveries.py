"""What each service takes, why a delivery fails, and that no message holds up the next."""

import html
import json
import os
import re
from urllib.parse import quote

import apprise

from harness.phone import Phone
from sereno_notifier.push import apprise_process
from sereno_notifier.push.failure import Cause
from sereno_notifier.push.message import Entry, Push
from sereno_notifier.push.send import Parcel, send

LONG_TITLE = "整" * 80
LINK = f"obsidian://open?vault=Notes&file={quote(LONG_TITLE)}"
HELLO = Push("Sereno", [Entry("Card", "it is blocked")])


def crowd(count):
    return Push("Sereno", [Entry(f"Card{n}. <{LONG_TITLE}> & co", "why " * 50, LINK) for n in range(count)])


def named_or_counted(text):
    return len(re.findall(r"Card\d+\.", text)) + sum(map(int, re.findall(r"\+(\d+)$", text)))


def test_an_alert_reaches_real_ntfy_with_its_link_and_its_priority(world, ntfy):
    server = ntfy()
    world.configure(notifier={"urls": [server.url()]})
    world.up()
    world.card(LONG_TITLE, script="sereno block 'Which one?'")
    [message] = world.until(server.messages)
    assert "Which one?" in message["message"]
    assert (message["priority"], quote(LONG_TITLE) in message["click"]) == (4, True)


def test_real_ntfy_takes_a_crowd_whole(ntfy):
    server = ntfy()
    assert send(server.url(), crowd(200)) is None
    assert [named_or_counted(message["message"]) for message in server.messages()] == [200]


def test_a_wrong_password_and_a_dead_network_are_each_named(ntfy):
    server = ntfy()
    wrong = send(server.url("wrong"), HELLO)
    server.close()
    dead = send(server.url(), HELLO)
    assert "refused the password" in wrong.text
    assert "cannot be reached (Connection refused)" in dead.text


def test_too_many_messages_are_named_and_waited_out(world, ntfy, night_of):
    server = ntfy(burst=1)
    assert send(server.url(), HELLO) is None
    assert send(server.url(), HELLO).cause is Cause.TOO_MANY
    world.configure(notifier={"urls": [server.url()], "group_for": "0s"})
    world.card("Card", "blocked: true")
    night = night_of(world, "2030-01-01T12:00")
    night.watch()
    tries = []
    for _ in range(4):
        night.notify()
        [destination] = next(each for each in night.services.values() if hasattr(each, "destinations")).destinations
        tries.append(destination._failures)
        night.passes(12)
    assert (tries, "HTTP 429" in destination.error) == ([1, 1, 1, 2], True)


def test_a_message_that_is_refused_gives_way_to_a_plainer_one(world, phone, night_of):
    phone.refuses = "poison"
    world.configure(notifier={"urls": [phone.url], "group_for": "0s"})
    night = night_of(world)
    for title, reason in (("First", "poison"), ("A poison title", "why"), ("Third", "which one")):
        world.card(title, f"blocked: true\nreason: {reason}")
        night.watch()
        night.notify()
    first, second, third = (push["message"] for push in phone.pushes)
    assert ("First" in first, "could not be sent" in second, "which one" in third) == (True, True, True)


def test_pushover_gets_no_link_over_its_limit(phone, monkeypatch):
    url = "pover://user@token"
    monkeypatch.setattr(type(apprise.Apprise.instantiate(url)), "notify_url", f"http://{phone.address}")
    assert apprise_process.deliver(Parcel(url, crowd(20), os.getppid())) is None
    [push] = phone.pushes
    assert (push["url"], len(push["message"]) <= 1024) == ("obsidian://open?vault=Notes", True)
    assert named_or_counted(push["message"]) == 20


def test_bark_gets_no_more_than_it_takes_in_all(phone):
    assert send(f"bark://{phone.address}/key", crowd(40)) is None
    [push] = phone.pushes
    sent = json.dumps([push["title"], push["body"], push["url"]], ensure_ascii=False)
    assert len(re.sub("[<>&]", "uuuuuu", sent).encode()) < 3900
    assert named_or_counted(push["body"]) == 40


def test_on_telegram_every_card_is_named_or_counted(phone, monkeypatch):
    url = "tgram://123456789:abcdefg_hijklmnop/12345?detect=no"
    monkeypatch.setattr(type(apprise.Apprise.instantiate(url)), "notify_url", f"http://{phone.address}/bot")
    cards = Push("Sereno", [Entry(f"Card{n}. " + "a & b " * 20, "why " * 12) for n in range(20)])
    assert apprise_process.deliver(Parcel(url, cards, os.getppid())) is None
    [push] = phone.pushes
    assert named_or_counted(html.unescape(push["text"]).replace("\xa0", " ")) == 20


def test_while_sereno_runs_its_own_notifier_sends_the_test(world, phone, owned):
    world.up()
    assert "the running Sereno has sent a test" in world.sereno("phone", phone.url).stdout
    assert (len(phone.about("Alerts will arrive here")), "sent to destination" in world.journal()) == (1, True)
    phone.status = 401
    assert "refused the password" in world.refusal("phone", phone.url)
    assert "has sent a test" in world.sereno("phone", owned(Phone()).url).stdout
