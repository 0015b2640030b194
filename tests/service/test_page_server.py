"""`run --http`: its token, and an address that comes late."""

import http.client
import re
import shutil
import stat
import subprocess
import sys
from contextlib import closing

import pytest

from amasker_vehicle.control.tokens import default_token

from .conftest import eventually


def address(service):
    found = eventually(lambda: re.search(r"the page is at http://(\S+):(\d+)/#token=(\S+)\n", service.log))
    return found[1], int(found[2]), found[3]


def mute(host, port, token):
    with closing(http.client.HTTPConnection(host, port, timeout=60)) as connection:
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        connection.request("PUT", "/v1/mute", '{"muted": true}', headers)
        return connection.getresponse().status


def test_with_no_file_of_tokens_one_is_made_printed_and_kept(start_service, tmp_path):
    service = start_service("--http", "0")
    host, port, token = address(service)
    assert (mute(host, port, None), service.status()["muted"]) == (401, False)
    assert (mute(host, port, token), service.status()["muted"]) == (200, True)
    assert default_token(tmp_path / "state") == token
    assert not (tmp_path / "state/default-token.toml").stat().st_mode & stat.S_IRWXO


@pytest.mark.parametrize(
    "spoil",
    [
        lambda file: file.chmod(0o644),
        lambda file: file.write_bytes(b"\0\xff"),
        lambda file: file.write_text('version = 1\ntokens = [{token = ""}]'),
        lambda file: shutil.rmtree(file.parent),
    ],
    ids=["readable by all", "damaged", "empty", "no folder"],
)
def test_a_default_token_that_cannot_be_trusted_is_replaced(tmp_path, spoil):
    first = default_token(tmp_path)
    spoil(tmp_path / "default-token.toml")
    second = default_token(tmp_path)
    assert second != first and len(second) >= 40


def test_it_masks_before_its_address_exists_and_serves_the_page_once_it_does(start_service):
    if not shutil.which("ip") or subprocess.run(["unshare", "--net", "true"]).returncode:
        pytest.skip("needs iproute2 and the right to make a network namespace")
    service = start_service(
        "--http", "[::1]:0", "--set=seats.rear_left.private=true", under=["unshare", "--net"]
    )
    service.play(0.2)
    status = service.status()
    assert status["seats"]["rear_left"]["privacy"] == "ready"
    assert "does not have the address ::1" in status["warnings"][0]

    inside = ["nsenter", f"--target={service.process.pid}", "--net"]
    subprocess.run([*inside, "ip", "link", "set", "lo", "up"], check=True)
    url = "http://{}:{}/".format(*address(service))
    fetch = f"from urllib.request import *; print(build_opener(ProxyHandler({{}})).open('{url}').status)"
    assert subprocess.check_output([*inside, sys.executable, "-c", fetch]) == b"200\n"
    assert not service.status()["warnings"]
