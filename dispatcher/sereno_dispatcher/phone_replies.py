"""Takes the replies that the notifier has heard to their cards. Each stays on disk until that is done."""

from logging import Logger

from sereno.errors import BoardUnavailable, HistoryUnavailable, SerenoError, explain
from sereno.home import replies
from sereno.home.alerts import obsidian_link
from sereno.home.replies import Reply
from sereno.operations.answer import Given, answer
from sereno.text.catalogue import answers
from sereno.text.message import Text
from sereno.workspace.find_card import NoSuchCard
from sereno.workspace.workspace import Workspace


def take_all(workspace: Workspace, log: Logger) -> None:
    home = workspace.home
    for reply in replies.waiting(home):
        try:
            receipt = _take(workspace, reply)
        except BoardUnavailable, HistoryUnavailable:
            raise
        except Exception as error:
            receipt = answers.NOTHING_CHANGED(
                cause=answers.TOO_LATE if isinstance(error, NoSuchCard) else explain(error)
            )
            log.info(f"{reply.title} · {workspace.words(receipt)}", exc_info=not isinstance(error, SerenoError))
        link = obsidian_link(workspace.config.vault, reply.title)
        replies.send_receipt(home, reply.id, reply.title, workspace.words(receipt), link)
        replies.remove(home, reply)


def _take(workspace: Workspace, reply: Reply) -> Text:
    offers, question = workspace.history.spent_offers, reply.question
    if spent := offers.get(reply.offer):
        if spent[0] != reply.id:
            raise SerenoError(answers.TOO_LATE)
        return spent[1]  # it had acted before a crash
    receipt = answer(workspace, question.card, Given(reply.text, answers.BY_PHONE, question.id, question.options))
    offers.put(reply.offer, (reply.id, workspace.words(receipt.text)))
    return receipt.text
