#!/bin/sh
# leds.sh prepare   give each of livegate's LEDs the transient trigger, and let the service use it
# leds.sh off       put them all out
set -u
case "${1:-}" in
    prepare) modprobe -q ledtrig-transient || true ;; # it may be built in
    off) ;;
    *) echo "usage: $0 prepare|off" >&2; exit 2 ;;
esac

status=0
for led in "${LED_CLASS:-/sys/class/leds}"/livegate-*; do
    [ -d "$led" ] || continue
    if [ "$1" = prepare ]; then
        # Dark first, whatever lit it. That removes the trigger, whose files come back as root's.
        echo 0 >"$led/brightness" && echo transient >"$led/trigger" &&
            chown livegate "$led/activate" "$led/duration" "$led/state" || status=1
    elif [ -e "$led/activate" ]; then
        echo 0 >"$led/activate" || status=1 # keeps the trigger, for the set-up commands
    else
        echo 0 >"$led/brightness" || status=1
    fi
done
exit $status
