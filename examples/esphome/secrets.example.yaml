wifi_ssid: your network
wifi_password: your passphrase
broker_host: broker.example.org
# The content of the door's door.key, inside both kinds of quote.
door_key: '"64 hex digits"'
# The content of ca.crt, controller-lab-1.crt and controller-lab-1.key from ../mosquitto/certify.sh.
ca_certificate: |
  paste it here
client_certificate: |
  paste it here
client_certificate_key: |
  paste it here
