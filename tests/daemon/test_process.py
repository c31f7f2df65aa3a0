import signal
import subprocess
import sys
from pathlib import Path

from tests.brokers import eventually
from tests.daemon.process import Process


def test_the_life_of_a_process_ready_full_disk_reload_and_sigterm_in_mid_check(site):
    with Process(site) as door:
        assert [door.notices.recv(99), door.notices.recv(99)] == [b"READY=1", b"WATCHDOG=1"]
        first = site.health()["config"]
        site.knock()
        eventually(lambda: [record.delivered for record in site.records()] == [True])

        door.fill_disk(True)
        assert site.knock() == "error/mode_denied"
        eventually(lambda: site.health()["faults"] == ["audit"])
        assert site.health()["counts"]["audit_lost"] == 1
        door.fill_disk(False)
        site.knock()
        eventually(lambda: site.health()["faults"] == [])

        site.edit(check={"attempts": 5})
        door.child.send_signal(signal.SIGHUP)
        eventually(lambda: site.health()["config"] != first)

        door.order("enter", "live", 1)
        id = site.request()
        eventually(door.lit)
        door.child.terminate()
        assert door.child.wait(60) == 0
        assert not door.lit()
    assert site.answer(id) == "error/internal"
    eventually(lambda: site.on("status") == [b"online", b"offline"])
    assert [record.reason for record in site.records()] == ["mode_denied"] * 2 + ["internal"]


def test_run_serves_a_simulated_door_when_told_to_and_only_under_a_sim_name(site):
    command = [Path(sys.executable).with_name("livegate"), "run", "--config", site.config]
    with subprocess.Popen([*command, "--sim", "nobody"]) as daemon:
        try:
            site.health()
            assert site.knock() == "error/mode_denied"
        finally:
            daemon.terminate()
    assert daemon.returncode == 0
    site.edit(door="lab-1")
    done = subprocess.run([*command, "--sim", "live"], capture_output=True, text=True)
    assert (done.returncode, "must begin with sim-" in done.stderr) == (2, True)
