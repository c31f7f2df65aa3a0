import json

import pytest
from typer.testing import CliRunner

from agent.cli.main import app


@pytest.mark.thorough
def test_the_bench_plays_a_whole_check_again_and_again():
    done = CliRunner().invoke(app, ["bench", "--json", "--checks", "2"], catch_exceptions=False)
    figures = json.loads(done.stdout)
    assert figures["result"] == "live"
    assert figures["cores_busy"] > figures["cores_idle"] > 0
    assert 50 < figures["rss_mb"] <= 250  # the frames alone are over 400 MB
    assert {"face", "eyes", "gate_and_cues"} <= figures["stages"].keys()
