"""The shipped unit under systemd. A start takes long, so this is one story, in order."""

import json
import os
import signal
import subprocess
import time
from pathlib import Path

from guest import ASK, CONFIG, edit, eventually, journal, lit, plug_cameras, run, switched, unit


def light(gpio):
    """For a minute, behind the daemon's back, so that only systemd can put it out."""
    for name, value in (("duration", "60000"), ("activate", "1")):
        Path(f"/sys/class/leds/livegate-{gpio}/{name}").write_text(value)
    assert lit()


def restarted(pid):
    return unit("ActiveState") == "active" and unit("MainPID") != pid


def test_with_no_camera_it_says_so_exits_2_and_keeps_trying():
    eventually(lambda: unit("NRestarts") != "0")
    assert "no rgb camera" in journal()
    assert "no nir camera" in journal()
    assert not any(word in journal() for word in ("LED", "door.key", "password", "Traceback"))
    assert "status=2" in journal()


def test_it_starts_by_itself_once_a_camera_appears():
    plug_cameras()
    eventually(lambda: unit("ActiveState") == "active")
    assert "lab-1 is ready" in journal()


def test_it_runs_in_its_sandbox_and_the_led_process_in_real_time():
    pid = unit("MainPID")
    status = Path(f"/proc/{pid}/status").read_text()
    assert all(line in status for line in ("NoNewPrivs:\t1", "Seccomp:\t2", f"CapBnd:\t{0:016}"))
    assert Path(f"/proc/{pid}").owner() == "livegate"
    (player,) = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    assert os.sched_getscheduler(int(player)) == os.SCHED_FIFO
    assert "VmLck:\t       0 kB" not in status
    for user, secret in (("nobody", "door.key"), ("livegate", "mqtt.password")):
        run("runuser", "-u", user, "cat", CONFIG.with_name(secret), status=1)


def test_it_answers_a_request_and_logs_it():
    pid = unit("MainPID")
    decision = json.loads(run(*ASK, status=1))  # printed only if its MAC holds
    assert (decision["result"], decision["reason"]) == ("inconclusive", "no_face")
    record = json.loads(run("livegate", "explain", "--json", "--config", CONFIG))
    assert (record["id"], record["delivered"]) == (decision["id"], True)
    assert (unit("MainPID"), switched(0)) == (pid, [])


def test_a_bad_edit_fails_the_reload_with_its_line_and_the_daemon_runs_on():
    pid = unit("MainPID")
    edit("attempts: 10", "attempts: many")
    try:
        run("systemctl", "reload", "livegate", status=1)
    finally:
        edit("attempts: many", "attempts: 10")
    assert "config.yaml:4" in journal()
    assert (unit("ActiveState"), unit("MainPID")) == ("active", pid)


def test_a_good_edit_is_applied_even_if_it_changes_a_camera():
    pid = unit("MainPID")
    edit("match: empty", "match: face")
    run("systemctl", "reload", "livegate")
    eventually(lambda: "reloaded, config" in journal())
    assert (unit("ActiveState"), unit("MainPID")) == ("active", pid)


def test_a_still_face_is_challenged_with_the_leds_and_refused():
    since_s = time.monotonic()
    decision = json.loads(run(*ASK, status=1))
    # Either the eye camera misses the LEDs, or first the slow processor drops too many frames.
    endings = {("error", "led"), ("inconclusive", "face_lost")}
    assert (decision["result"], decision["reason"]) in endings
    assert {led for _, led, _ in switched(since_s)} >= {"nir0", "nir1", "nir2", "nir3"}
    assert lit() <= {"nir0", "nir2"}  # the lead-in for their next try


def test_killed_in_mid_check_it_leaves_nothing_lit_and_is_restarted():
    pid = unit("MainPID")
    with subprocess.Popen(ASK, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as ask:
        try:
            eventually(lit, every_s=0.05)
            edit("match: face", "match: empty")
            light(24)
            os.kill(int(pid), signal.SIGKILL)
        finally:
            ask.kill()
    eventually(lambda: not lit(), within_s=1, every_s=0.05)
    eventually(lambda: restarted(pid))


def test_frozen_it_is_restarted_by_the_watchdog():
    pid = unit("MainPID")
    run("systemctl", "kill", "--signal=STOP", "livegate")  # the LED process too
    light(17)
    eventually(lambda: not lit(), within_s=20)
    eventually(lambda: restarted(pid))
    assert "Watchdog timeout" in journal()


def test_a_stop_is_clean_and_dark():
    light(17)
    run("systemctl", "stop", "livegate")
    assert (unit("Result"), unit("ExecMainStatus"), lit()) == ("success", "0", set())
    assert "Traceback" not in journal()
