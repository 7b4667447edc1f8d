import io
import tempfile

import pytest

from veilflow.app import create_app
from veilflow.components import upload, workspace
from veilflow.core.analysis import long_results

COUNTS = b"from,to,count\n,a,5\na,b,5\nb,,5\n"


@pytest.fixture
def server():
    return create_app().server


def send(client, content=COUNTS, name="counts.csv", **request):
    return client.post("/upload", data={"files": (io.BytesIO(content), name)}, **request)


def offered(client):
    """The list of data sets that the Data page's callback gives this browser."""
    sent = {"settings": {"data": "figure1"}, "fresh": False, "number": 1}
    call = {
        "output": "data-view.data",
        "outputs": {"id": "data-view", "property": "data"},
        "inputs": [{"id": "data-request", "property": "data", "value": sent}],
    }
    answer = client.post("/_dash-update-component", json=call).json
    return answer["response"]["data-view"]["data"]["html"]["data-choices"]


def test_a_browser_sees_only_its_own_uploads(server):
    first, second = server.test_client(), server.test_client()
    key = send(first, name="secret.csv").json["key"]
    assert key in offered(first)
    assert "secret.csv" not in offered(second)


def test_a_foreign_host_or_origin_is_refused(server):
    client = server.test_client()
    assert client.get("/", headers={"Host": "example.org"}).status_code == 400
    assert send(client, headers={"Origin": "http://example.org"}).status_code == 403
    assert send(client, headers={"Origin": "http://localhost"}).status_code == 200


def test_a_token_is_needed_once_where_one_is_set():
    client = create_app(token="open-sesame").server.test_client()
    assert {client.get(path).status_code for path in ("/", "/?token=é", "/_dash-layout")} == {403}
    assert client.get("/?token=open-sesame", follow_redirects=True).status_code == 200
    assert client.get("/_dash-layout").status_code == 200


@pytest.mark.parametrize("content", [COUNTS, b"from,to,count\n,a,x\n"])
def test_no_upload_stays_on_disk(content, server, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    answer = send(server.test_client(), content, "../../counts.csv").json
    assert answer.get("name", answer.get("error")).startswith("counts.csv")
    assert not list(tmp_path.iterdir())


def test_the_start_of_a_file_is_in_the_reply_and_a_mistyped_option_keeps_it_there(server):
    form = {"files": (io.BytesIO(b"case,page\nsecret-id,a\n"), "t.csv"), "session_minutes": "x"}
    answer = server.test_client().post("/upload", data=form).json
    assert "session_minutes must be" in answer["error"]
    assert "secret-id" in answer["html"]["data-reading"]


def test_an_upload_whose_browser_has_left_is_not_kept(server):
    client = server.test_client()
    answer = send(client, environ_base={"waitress.client_disconnected": lambda: True}).json
    assert "cancelled" in answer["error"]
    assert "counts.csv" not in offered(client)


def test_dropped_lines_come_in_blocks_and_only_to_their_own_browser(server, monkeypatch):
    monkeypatch.setattr(long_results, "BATCH_ROWS", 2)
    client = server.test_client()
    key = send(client, b"invoice,item,qty\n1,a,1\n" + b"2,a,-1\n" * 5).json["key"]
    rows = client.get(f"/dropped/{key}").text.splitlines()
    assert [row.split(",")[1] for row in rows] == ["line", "3", "4", "5", "6", "7"]
    assert server.test_client().get(f"/dropped/{key}").status_code == 404


def test_one_byte_over_the_limit_is_refused_and_the_earlier_data_stays(server, monkeypatch):
    monkeypatch.setattr(upload, "MOST_BYTES", len(COUNTS))
    client = server.test_client()
    key = send(client).json["key"]
    assert "at most" in send(client, COUNTS + b"\n").json["error"]
    assert key in offered(client)


def test_a_browser_keeps_a_bounded_number_of_uploads(server):
    client = server.test_client()
    keys = [send(client).json["key"] for _ in range(workspace.UPLOADS_FOR_A_BROWSER + 2)]
    layout = offered(client)
    assert [key in layout for key in keys] == [False] * 2 + [True] * (len(keys) - 2)
