# An automation for a door with `home_assistant: true`. Home Assistant checks no MAC, so use it to
# show and to notify, never to unlock.
#
# It listens to the topic, not to the event entity: that entity's state comes back whenever the
# door goes offline and online, and a state trigger would fire again for the same pass.
- alias: Note each pass at lab-1
  triggers:
    - trigger: mqtt
      topic: livegate/lab-1/decision
      value_template: "{{ value_json.result }}"
      payload: live
  actions:
    - action: logbook.log
      data:
        name: lab-1
        message: a liveness check passed
