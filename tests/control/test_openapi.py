import logging
import subprocess
from pathlib import Path
from urllib.parse import urljoin

from amasker_vehicle.control import limits

CHECKS = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"


def test_schemathesis_finds_no_server_error_and_no_undescribed_answer(
    api, command, tmp_path, monkeypatch, caplog
):
    monkeypatch.setattr(limits, "MOST_REQUESTS_A_SECOND", 10_000)  # so that every case reaches its handler
    words = [Path(command).with_name("schemathesis"), "run", urljoin(api.url, "v1/openapi.json")]
    words += ["--checks", CHECKS, "--header", f"Authorization: Bearer {api.token}"]
    words += ["--exclude-path", "/v1/events", "--phases", "examples,coverage,fuzzing", "--max-examples", "30"]
    result = subprocess.run(
        [*words, "--seed", "1"], cwd=tmp_path, capture_output=True, text=True, timeout=300
    )
    assert result.returncode == 0, result.stdout
    assert "Tested: 12" in result.stdout
    assert [record for record in caplog.records if record.levelno > logging.INFO] == []
