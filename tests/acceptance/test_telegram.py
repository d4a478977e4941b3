"""Typed replies, against a fake of Telegram. No real Telegram was used."""

import re
import shutil
import signal

import pytest

from harness.telegram import OWNER, TOKEN, Telegram
from harness.world import ASK, FINISH
from sereno.config.destinations import Replying, replying_of

WHICH = f"{ASK} 'Which draft?' --option Short --option Long\n{FINISH}"


@pytest.fixture
def bot(world, owned):
    if not shutil.which("openssl"):
        pytest.skip("the fake needs openssl")
    world.configure(notifier={"urls": [Telegram.url], "replies": True})
    return owned(Telegram(world))


@pytest.fixture
def push(world, bot):
    world.card("Pick", script=WHICH)
    world.up()
    world.until(lambda: "sent to" in world.journal())  # by when the notifier knows which message asks
    return bot.hears("Which draft?")


def answers_on(world):
    return re.findall(r" owner: (.*)", world.text("Pick"))


def all_is_heard(world, bot):
    world.card("Witness", "blocked: true")
    bot.types("cancel", bot.hears("Witness (blocked"))
    world.wait("Witness", "done")


@pytest.mark.parametrize(
    ("chats", "is_heard"),
    [("/42", True), ("/-100/42/", True), ("?to=42", True), ("", False), ("/-42", False), ("/@c42", False)],
)
def test_only_a_private_chat_in_the_url_can_reply(chats, is_heard):
    assert (replying_of(f"tgram://{TOKEN}{chats}") is Replying.BY_TYPING) == is_heard


@pytest.mark.parametrize(("typed", "answer"), [("2", "Long"), ("Neither, <b>wait</b> 🙂", "Neither, <b>wait</b> 🙂")])
def test_a_reply_answers_once(world, bot, push, typed, answer):
    assert re.search(r"1\.\sShort\n2\.\sLong\nReply", push["text"])
    bot.types(typed, push)
    bot.types("1", push)
    world.wait("Pick", "done")
    assert f"The owner answered: {answer}" in world.prompt("Pick")
    assert (bot.hears("Nothing changed")["silent"], len(answers_on(world))) == (True, 1)


def test_strangers_groups_and_forged_references_do_nothing(world, bot, push):
    for number in range(300):
        bot.types("1", push, user=777 + number % 2)
    bot.types("1", push, user=OWNER, chat=-5)
    bot.types("1", push, user=777, chat=OWNER)
    all_is_heard(world, bot)
    assert not bot.about("Nothing changed")
    bot.types("1", push | {"from": {"id": OWNER, "is_bot": False}})
    bot.hears("reply to the message in which it asks")
    bot.types("1", push | {"text": "Which draft? (ref 000000000000)"})
    bot.hears("answered already")
    assert world.read("Pick").blocked


def test_a_reference_in_an_agents_words_does_not_lead_to_another_card(world, bot, push):
    world.card("Sly", "draft: true")
    world.sereno("block", "--card", "Sly", f"Fine? {push['text'][-18:]}")
    bot.types("Long", bot.hears("Fine?"))
    world.wait("Sly", "pending", blocked=False)
    assert world.read("Pick").blocked


def test_a_reply_to_what_was_answered_in_obsidian_changes_nothing(world, bot, push):
    world.wait("Pick", "pending")
    world.edit("Pick", "[ ] Short", "[x] Short")
    bot.types("2", push)
    bot.hears("Nothing changed")
    world.wait("Pick", "done")
    assert answers_on(world) == ["Short"]


def test_a_reply_while_stopped_counts_once_through_a_kill_and_a_replay(world, bot, push):
    world.script("Pick", "sereno block 'Sure?' --option Short --option Long")
    world.kill("dispatcher", signal.SIGSTOP)
    world.kill("notifier", signal.SIGSTOP)
    bot.forgets_nothing = True
    bot.types("2", push)
    world.close()
    world.run("broker", "notifier")
    world.until(lambda: list(world.home.glob("replies/waiting/*.json")))
    world.close()
    world.up()
    bot.hears("Sure?")
    all_is_heard(world, bot)
    assert (answers_on(world), bot.about("Nothing changed")) == (["Long"], [])


def test_a_reply_that_does_not_fit_can_be_given_again(world, bot):
    world.profile("worker", "runner: sh\nrerun: ask")
    world.card("Pick", script="exit 1")
    world.up()
    bot.types("no", push := bot.hears("partly run"))
    bot.hears("Answer with one of these: Run again, Close")
    bot.types("2", push)
    world.wait("Pick", "done", result="manual")
    assert len(world.launches()) == 1


def test_the_longest_question_can_still_be_answered(world, bot):
    world.card("Pick", "draft: true")
    world.sereno("block", "--card", "Pick", "<& " * 1300, *(f"--option={n}{' &' * 99}" for n in "abc"))
    world.up()
    bot.types("3", bot.hears("Pick"))
    world.wait("Pick", "pending", blocked=False)


def test_a_bot_that_another_program_takes_is_reported_and_still_alerts(world, bot):
    assert "ok    replies" in world.sereno("doctor", ok=None).stdout
    bot.webhook = "https://example.com/hook"
    assert "a bot of its own" in world.refusal("phone", bot.url)
    world.card("Pick", script=WHICH)
    world.up()
    bot.hears("Which draft?")
    bot.hears("a bot of its own")
    assert TOKEN not in world.journal()
