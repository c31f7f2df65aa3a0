# Small, slow cameras, for an emulated processor.
door: lab-1
mqtt: {username: lab-1, password_file: mqtt.password}
check: {attempts: 10}
cameras:
  rgb: {match: empty, width: 320, height: 240, fps: 15, focal_px: 400}
  nir: {match: eye, width: 240, height: 320, fps: 15, focal_px: 510, rotation: 0}
