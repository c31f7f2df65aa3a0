from agent.config.network import MqttSettings
from agent.mqtt.broker import HOST, embedded_broker
from agent.mqtt.credentials import read_login
from tests.brokers import Spy, eventually


def test_a_newcomer_gets_the_retained_messages_of_its_own_topics_alone():
    with embedded_broker() as port:
        login = read_login(MqttSettings(host=HOST, port=port))
        with Spy(login, "door/status") as first:
            first.send("door/status", "offline", retain=True)
            first.send("door/health", "well", retain=True)
            with Spy(login, "door/health") as newcomer:
                eventually(lambda: newcomer.on("health"))
                assert {message.topic for message in newcomer.heard} == {"door/health"}
