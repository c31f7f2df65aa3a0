%YAML 1.1
---
door-empty:
  model: empty
  frames: {path: /opt/guest/empty.jpg}
  supported_formats:
    - {width: 320, height: 240, frame_rates: [15, 15]}
door-face:
  model: face
  frames: {path: /opt/guest/face.jpg}
  supported_formats:
    - {width: 320, height: 240, frame_rates: [15, 15]}
door-eye:
  model: eye
  frames: {path: /opt/guest/eye.jpg}
  supported_formats:
    - {width: 240, height: 320, frame_rates: [15, 15]}
