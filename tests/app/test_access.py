import json
import shutil
from urllib.parse import urlsplit

import h5py
import numpy as np
import pytest

from openended import InputError
from openended.app.application import create_viewer_app
from openended.app.catalog import Catalog
from openended.app.server import run_server
from openended.storage.store import RECORDS_DIRECTORY, STORE_DIRECTORY
from tests.app.client import fetch_json, get_api_url, send_request


def test_every_route_requires_token(start_server, random_history):
    url = start_server(random_history.path)
    parts = urlsplit(url)
    token, api = parts.path.strip("/"), get_api_url(url).removeprefix(url)
    assert parts.hostname == "127.0.0.1"
    for path in ("", "main.js", "api/contents", f"{api}/rollouts/0/pattern.png"):
        assert send_request(url + path).status == 200
        for invalid_prefix in ("", f"{token[:-1]}/", f"{token}0/", "%C3%A9/"):
            assert send_request(f"http://{parts.netloc}/{invalid_prefix}{path}").status == 403
    assert send_request(url.rstrip("/")).getheader("Location") == parts.path
    assert send_request(url).getheader("Referrer-Policy") == "no-referrer"
    assert token not in start_server(random_history.path)


def test_port_in_use_raises_input_error(start_server, random_history):
    used_port = urlsplit(start_server(random_history.path)).port
    application = create_viewer_app(Catalog(random_history.path))
    with (
        pytest.raises(InputError, match=f"cannot listen on {used_port}"),
        run_server(application, used_port),
    ):
        pass


def test_files_outside_root_are_not_served(start_server, random_history, tmp_path):
    directory = tmp_path / "served"
    directory.mkdir()
    for copy in (directory / "inside.h5", tmp_path / "outside.h5"):
        shutil.copy(random_history.path, copy)
    (directory / "link.h5").symlink_to(tmp_path / "outside.h5")
    (directory / "up").symlink_to(tmp_path)
    (directory / "broken.h5").write_text("not a history")
    url = start_server(directory)
    assert [entry["file"] for entry in fetch_json(f"{url}api/contents")["entries"]] == ["inside.h5"]
    for path in ("../server.py", "%2e%2e/server.py", "inside.h5", str(tmp_path / "outside.h5")):
        assert send_request(url + path).status == 404

    api = get_api_url(url)
    (directory / "inside.h5").unlink()
    (directory / "inside.h5").symlink_to(tmp_path / "outside.h5")
    assert b"link to a file outside" in send_request(f"{api}/summary").body


@pytest.mark.parametrize("subpath", ["", "holmes/runs", "holmes/runs/random/seed-0.h5"])
def test_stored_result_is_listed_once_by_its_link(start_server, random_history, tmp_path, subpath):
    link = tmp_path / "holmes/runs/random/seed-0.h5"
    (tmp_path / RECORDS_DIRECTORY).mkdir()
    for key in ("previous", "current"):
        (directory := tmp_path / STORE_DIRECTORY / key).mkdir(parents=True)
        target = shutil.copy(random_history.path, directory / "entry.h5")
    link.parent.mkdir(parents=True)
    link.symlink_to(target)
    url = start_server(tmp_path / subpath)
    contents = fetch_json(f"{url}api/contents")
    expected = (
        str(link.relative_to(tmp_path / subpath)) if link != tmp_path / subpath else link.name
    )
    assert [entry["file"] for entry in contents["entries"] + contents["unreadable"]] == [expected]
    assert fetch_json(f"{get_api_url(url)}/summary")["rolloutCount"] == 40


@pytest.mark.parametrize("mechanism", ["link", "storage"])
def test_history_with_external_data_is_rejected(start_server, random_history, tmp_path, mechanism):
    path = shutil.copy(random_history.path, tmp_path / "history.h5")
    with h5py.File(path, "r+") as file:
        del file["parent"]
        if mechanism == "link":
            file["parent"] = h5py.ExternalLink(str(random_history.path), "parent")
        else:
            file.create_dataset("parent", data=np.full(40, -1), external=tmp_path / "other")
    assert (
        b"stores its data in another file"
        in send_request(f"{get_api_url(start_server(path))}/rollouts/0").body
    )


def test_stored_system_reference_is_not_imported(start_server, random_history, tmp_path):
    marker, source = tmp_path / "ran", tmp_path / "system.py"
    source.write_text(f"open({str(marker)!r}, 'w')")
    path = shutil.copy(random_history.path, tmp_path / "history.h5")
    with h5py.File(path, "r+") as file:
        stored_settings = json.loads(file.attrs["settings"])
        file.attrs["settings"] = json.dumps(
            stored_settings | {"lenia": None, "system": f"{source}:Own"}
        )
    api = get_api_url(start_server(path))
    assert "--system FILE.py:Own" in fetch_json(f"{api}/rollouts/0")["replayUnavailableReason"]
    assert (
        send_request(f"{api}/rollouts/0/replay").status
        == send_request(f"{api}/rollouts/0/export.gif").status
        == 400
    )
    assert send_request(f"{api}/rollouts/0/export.png").status == 200
    assert not marker.exists()


def test_path_without_histories_is_rejected(tmp_path, questions_file):
    (tmp_path / "empty").mkdir()
    (tmp_path / "notes.txt").write_text("text")
    for path, message in [
        (tmp_path / "empty", "found none"),
        (tmp_path / "missing", "no such file"),
        (tmp_path / "notes.txt", "not an HDF5 file"),
        (questions_file, "pass its parent directory"),
    ]:
        with pytest.raises(InputError, match=message):
            Catalog(path)


def test_overwritten_history_is_reloaded(start_server, history, random_history, tmp_path):
    path = shutil.copy(random_history.path, tmp_path / "history.h5")
    api = get_api_url(start_server(path))
    assert fetch_json(f"{api}/summary")["rolloutCount"] == len(random_history)
    shutil.copy(history.path, path)
    assert fetch_json(f"{api}/summary")["rolloutCount"] == len(history)
