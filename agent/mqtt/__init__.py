"""The MQTT contract of docs/protocol.md, from both ends."""
