import email
import email.policy

import pandas as pd
import pytest
from aiosmtpd.controller import Controller

from tkdash.live.channels import Channels, Mail, Notice
from tkdash.live.notifications import Notifier
from tkdash.live.settings import FolderSource


@pytest.fixture
def mailbox(free_port):
    class Mailbox(list):
        async def handle_DATA(self, server, session, envelope):
            self.append(email.message_from_bytes(envelope.content, policy=email.policy.default))
            return "250 OK"

    box = Mailbox()
    box.settings = Mail("shift@example.com", "tkdash@example.com", f"127.0.0.1:{free_port}", "none")
    controller = Controller(box, hostname="127.0.0.1", port=free_port, server_hostname="localhost")
    controller.start()
    yield box
    controller.stop()


def notice(number, monitor="Mill"):
    return Notice(str(number), "event", monitor, f"Fault {number}")


def test_an_event_and_a_stale_feed_are_each_told_once(
    plant, runner, receiver, mailbox, until, tmp_path
):
    runner.notifier.configure(Channels(receiver.url, mailbox.settings, pause=0))
    plant.local.to_csv(path := tmp_path / "mill.csv")
    key = runner.save("", plant.settings(FolderSource(str(path)), stale_after="2s"))
    until(lambda: len(mailbox) == 2)
    runner.pause(key, False)
    worker = runner.worker(key)
    until(lambda: worker.silence > worker.started - worker.pulse.last_row + 4500)
    notices = [notice for post in receiver.posts for notice in post["notices"]]
    assert [notice["kind"] for notice in notices] == ["event", "stale"]
    assert "led by FIT2001 Mill water" in notices[0]["text"]
    assert [message["Subject"].strip() for message in mailbox] == [
        f"Mill: {n['text']}" for n in notices
    ]


def test_nothing_is_queued_until_a_channel_is_configured(workspace, receiver):
    notifier = Notifier(workspace.database)
    notifier.queue(notice(1))
    notifier.configure(Channels(receiver.url))
    notifier.deliver()
    assert receiver.posts == []


def test_a_failure_and_a_restart_lose_none_and_the_rate_is_limited(workspace, receiver, caplog):
    before = Notifier(workspace.database)
    before.configure(Channels(receiver.url))
    receiver.status = 503
    for number in (1, 2, 1):
        before.queue(notice(number))
    before.deliver()
    assert "status 503" in before.problems["webhook"]

    receiver.status, after = 200, Notifier(workspace.database)
    after.deliver()
    after.queue(notice(3))
    Notifier(workspace.database).deliver()
    assert [post["text"] for post in receiver.posts] == ["Mill: Fault 1\nMill: Fault 2"]
    assert after.waiting("webhook") == [notice(3)]

    receiver.shutdown()
    receiver.server_close()
    after.configure(Channels(receiver.url, pause=0))
    after.deliver()
    assert "cannot be reached" in caplog.text
    assert "s3cret" not in caplog.text


def test_names_stay_text(receiver, mailbox):
    for send in Channels(receiver.url, mailbox.settings).senders.values():
        send([notice(1, "<!channel>\r\nBcc: other@example.com")])
    assert "<" not in receiver.posts[0]["text"]
    assert mailbox[0]["Bcc"] is None


def test_a_stale_feed_says_since_when_and_when_it_is_back(plant, runner, receiver, until, tmp_path):
    runner.notifier.configure(Channels(receiver.url, pause=0))
    plant.local[:100].to_csv(path := tmp_path / "mill.csv")
    key = runner.save("", plant.settings(FolderSource(str(path)), stale_after="3s"))
    assert (
        f"since {plant.local.index[99]:%Y-%m-%d %H:%M}" in until(lambda: receiver.posts)[0]["text"]
    )

    present = pd.Timestamp.now(runner.worker(key).setup.settings.timing.timezone).tz_localize(None)
    index = pd.date_range(present.floor("s"), periods=20, freq="s", name=plant.local.index.name)
    plant.local[100:120].set_axis(index).to_csv(path, mode="a", header=False)
    assert until(lambda: receiver.posts[1:])[0]["notices"][0]["kind"] == "back"
