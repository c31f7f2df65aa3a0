import ctypes
import hmac
import shutil
import subprocess

import pytest

from agent.mqtt.wire import parse_request
from tests.brokers import EXAMPLES, KEY
from tests.mqtt.test_verify import decision
from tests.mqtt.test_wire import ID, VECTOR

IGNORED, REFUSED, LIVE = range(3)
HARNESS = """
#include "livegate_verify.h"
static livegate_asker asker;
void begin(livegate_hmac_sha256 hmac, const uint8_t *key) {
    memset(&asker, 0, sizeof asker);
    asker.door = "lab-1";
    asker.hmac = hmac;
    memcpy(asker.key, key, 32);
}
int ask(const uint8_t *id, uint32_t now_ms, char *request) {
    return livegate_ask(&asker, id, true, now_ms, request);
}
int verify(const uint8_t *payload, int size, uint32_t now_ms) {
    return (int)livegate_verify(&asker, payload, (size_t)size, now_ms);
}
"""


@ctypes.CFUNCTYPE(ctypes.c_bool, ctypes.c_void_p, ctypes.c_void_p, ctypes.c_size_t, ctypes.c_void_p)
def hmac_sha256(key, data, size, digest):
    value = hmac.digest(ctypes.string_at(key, 32), ctypes.string_at(data, size), "sha256")
    ctypes.memmove(digest, value, 32)
    return True


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    if not shutil.which("cc"):
        pytest.skip("no C compiler")
    built = tmp_path_factory.mktemp("c") / "verify.so"
    flags = "-std=c99 -pedantic -Wall -Wextra -Wconversion -Werror -O2 -fstack-protector-all"
    command = ["cc", *flags.split(), "-shared", "-fPIC", "-I", EXAMPLES / "c", "-o", built]
    subprocess.run([*command, "-xc", "-"], input=HARNESS, text=True, check=True)
    return ctypes.CDLL(str(built))


def asked(library, at_ms=1000):
    library.begin(hmac_sha256, KEY)
    request = ctypes.create_string_buffer(80)
    assert library.ask(bytes.fromhex(ID), at_ms, request)
    assert parse_request(request.value) == (ID, "full")
    assert not library.ask(bytes(16), at_ms + 1, request)
    return lambda payload, now_ms=2000: library.verify(payload, len(payload), now_ms)


def test_the_test_vector_opens_once(library):
    verify = asked(library)
    assert [verify(VECTOR), verify(VECTOR)] == [LIVE, IGNORED]


def test_nothing_cut_off_changed_or_meant_for_another_is_accepted(library):
    verify = asked(library)
    wrong = [VECTOR[:size] for size in range(len(VECTOR))]
    wrong += [VECTOR[:i] + bytes([b ^ 1]) + VECTOR[i + 1 :] for i, b in enumerate(VECTOR)]
    wrong += [b"x" * size for size in range(400)]
    wrong += [decision("f" * 32), decision(mode="no_flash"), decision(door="sim-lab-1")]
    wrong += [decision(key=bytes(32)), VECTOR + b"\0"]
    assert {verify(payload) for payload in wrong} == {IGNORED}
    assert verify(VECTOR) == LIVE


@pytest.mark.parametrize("result", ["not_live", "inconclusive", "error"])
def test_a_refusal_uses_the_id_up(library, result):
    verify = asked(library)
    assert [verify(decision(result=result)), verify(VECTOR)] == [REFUSED, IGNORED]


@pytest.mark.parametrize("at_ms", [0, 2**32 - 5000])
def test_twelve_seconds_hold_when_the_timer_wraps(library, at_ms):
    assert asked(library, at_ms)(VECTOR, (at_ms + 11_999) % 2**32) == LIVE
    assert asked(library, at_ms)(VECTOR, (at_ms + 12_000) % 2**32) == IGNORED
