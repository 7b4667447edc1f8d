"""What only a real process shows: its temporary files, its terminal, and whom it answers."""

import gzip
import io
import socket
import sys
import zipfile

import pytest
import requests

from veilflow.app import create_app, serve
from veilflow.core.errors import ParameterError

from browser.server import Server, eventually
from oracles.sessions import line
from reliability.load_browsers import call_for, local_session, view_in

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")

SECRET = "203.0.113.77"
# Large enough that the web server's own buffer goes to disk too.
LOG = "".join(line(f"/{n % 7}", address=SECRET, second=n) for n in range(5000)).encode()
# A reader that can be told, by the file's name, to be slow or to quote the file in every way.
READER = """
import threading, time, warnings
from veilflow.components import upload
real = upload.read
class Dying:
    def __del__(self):
        raise ValueError(self.text)
def read(source, **options):
    while source.name == "slow.log":
        options["progress"](0.5)
        time.sleep(0.02)
    if source.name == "faulty.log":
        text = source.sample_lines[0]
        warnings.warn(text)
        Dying().text = text
        (thread := threading.Thread(target=float, args=[text])).start()
        thread.join()
        float(text)
    return real(source, **options)
upload.read = read
"""


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """It is bound to every address, and these tests reach it by loopback."""
    with Server(tmp_path_factory.mktemp("server"), "--host", "0.0.0.0", setup=READER) as server:
        yield server


@pytest.fixture
def client(server):
    with local_session() as client:
        client.get(server.address, params={"token": server.token}).raise_for_status()
        yield client


def zipped(content):
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.writestr("inner.log", content)
    return packed.getvalue()


@pytest.mark.parametrize(
    ("name", "content", "outcome"),
    [
        ("plain.log", LOG, "key"),
        ("packed.log.gz", gzip.compress(LOG), "key"),
        ("packed.zip", zipped(LOG), "key"),
        ("bad lines.log", LOG + f"{SECRET} \0 [\n".encode() * 9, "key"),
        ("cut.log.gz", gzip.compress(LOG, 0)[:-9000], "error"),
        ("cut.zip", zipped(LOG)[:-9], "error"),
        ("counts.csv", f"from,to,count\na,b,{SECRET}\n".encode(), "error"),
        ("faulty.log", LOG, "error"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_log_is_on_no_disk_and_in_no_log_once_read(name, content, outcome, server, client):
    answer = client.post(f"{server.address}/upload", files={"files": (name, content)}).json()
    assert outcome in answer
    eventually(lambda: not server.files())
    assert SECRET not in server.log
    if name == "faulty.log":
        assert "Something went wrong" in answer["error"]
        assert server.log.count("Unexpected ValueError") == 3
        assert "UserWarning" in server.log


def started_upload(server, client, share):
    """A connection that has sent this share of an upload, once the server has it on disk."""
    upload = requests.Request("POST", f"{server.address}/upload")
    upload.files, upload.headers = {"files": ("slow.log", 2 * LOG)}, {"Upload-Id": "1"}
    upload = client.prepare_request(upload)
    headers = {"Host": f"127.0.0.1:{server.port}", **upload.headers}
    head = "POST /upload HTTP/1.1\r\n" + "".join(f"{a}: {b}\r\n" for a, b in headers.items())
    connection = socket.create_connection(("127.0.0.1", server.port))
    connection.sendall(f"{head}\r\n".encode() + upload.body[: int(share * len(upload.body))])
    eventually(lambda: share < 1 or client.get(f"{server.address}/reading/1").json()["share"])
    assert SECRET.encode() in eventually(lambda: server.files() and server.files()[0].read_bytes())
    return connection


@pytest.mark.parametrize("share", [0.9, 1], ids=["while sending", "while reading"])
def test_a_cancelled_upload_leaves_the_disk(share, server, client):
    started_upload(server, client, share).close()
    eventually(lambda: not server.files(), 20)
    assert SECRET not in server.log


def test_an_upload_has_no_name_on_disk_so_a_killed_server_leaves_none(server, client):
    with started_upload(server, client, 1):
        assert list(server.temporary.iterdir()) == []


def test_beyond_loopback_every_path_needs_the_token_that_was_printed(server):
    assert len(server.token) >= 22
    rules = create_app().server.url_map.iter_rules()
    asked = {(method, rule.rule) for rule in rules for method in rule.methods}
    assert {("POST", "/upload"), ("GET", "/_dash-layout")} < asked
    with local_session() as stranger:
        for token in (None, "", "é", server.token[:-1]):
            statuses = {
                stranger.request(method, server.address + path, params={"token": token}).status_code
                for method, path in asked
            }
            assert statuses == {403}


def test_the_token_leaves_the_address_and_the_settings_stay(server):
    with local_session() as browser:
        answer = browser.get(f"{server.address}/rules?support=0.2&token={server.token}")
    assert (answer.status_code, answer.url) == (200, f"{server.address}/rules?support=0.2")


@pytest.mark.parametrize(
    "foreign",
    [
        {"Host": "example.org"},
        {"Origin": "http://example.org"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
    ],
    ids=str,
)
def test_an_admitted_browser_is_refused_under_a_foreign_host_or_origin(foreign, server, client):
    cookie = "; ".join(f"{name}={value}" for name, value in client.cookies.items())
    path, call = f"{server.address}/_dash-update-component", call_for("data", {"data": "figure1"})
    own = {"Cookie": cookie, "Origin": server.address}
    assert "failed" not in view_in(client.post(path, json=call, headers=own).json())
    assert client.post(path, json=call, headers={"Cookie": cookie, **foreign}).status_code == 403


@pytest.mark.parametrize(
    ("request_", "status"),
    [
        ({"headers": {"Host": "localhost:8050"}}, 200),
        ({"headers": {"Host": "[::1]:8050"}}, 200),
        ({"headers": {"Host": "localhost.example.org"}}, 400),
        ({"headers": {"Host": "127.0.0.1.example.org"}}, 400),
        ({"headers": {"Host": "[::1"}}, 400),
        ({"environ_base": {"REMOTE_ADDR": "192.0.2.1"}}, 403),
    ],
    ids=str,
)
def test_without_a_token_only_this_computer_is_answered(request_, status):
    assert create_app().server.test_client().get("/", **request_).status_code == status


def test_a_weak_token_is_refused(monkeypatch):
    monkeypatch.setenv("VEILFLOW_TOKEN", "password")
    with pytest.raises(ParameterError, match="16 or more"):
        serve(port=0, open_browser=False)
