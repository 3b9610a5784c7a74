"""A minimal HTTP client for the servers that the tests start."""

import json
from http.client import HTTPConnection
from urllib.parse import urlsplit


def send_request(url, body=None):
    """Return the response, with its content in `body`. The path of `url` is not normalized."""
    parts = urlsplit(url)
    connection = HTTPConnection(parts.netloc)
    method, text = ("GET", None) if body is None else ("POST", json.dumps(body))
    headers = {"Content-Type": "application/json"}
    connection.request(method, f"{parts.path}?{parts.query}", text, headers)
    response = connection.getresponse()
    response.body = response.read()
    connection.close()
    return response


def fetch_json(url, body=None):
    response = send_request(url, body)
    assert response.status == 200, response.body
    return json.loads(response.body)


def get_api_url(server_url, file=None):
    """Return the API prefix of `file`, or of the server's only file if `file` is None."""
    entry = _find_entry(server_url, file)
    return f"{server_url}api/{entry['page']}/{entry['key']}"


def get_page_url(server_url, file=None):
    """Return the URL of the page of `file`, or of the server's only file if `file` is None."""
    entry = _find_entry(server_url, file)
    return f"{server_url}#page={entry['page']}&key={entry['key']}"


def _find_entry(server_url, file):
    entries = fetch_json(f"{server_url}api/contents")["entries"]
    (entry,) = [entry for entry in entries if file in (None, entry["file"])]
    return entry
