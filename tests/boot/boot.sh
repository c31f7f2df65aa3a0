#!/bin/sh
# Install livegate in a Debian, boot that under emulation, and test the service on its kernel.
# Needs root, debootstrap and qemu-system-x86. PYTEST_ADDOPTS reaches the tests.
# Usage, from the checkout: boot.sh bookworm|trixie FOLDER     (the folder is kept and reused)
set -eu
here=$(dirname "$0") suite=$1 root=$2/$1
command -v qemu-system-x86_64 >/dev/null || { echo "boot.sh: install qemu-system-x86" >&2; exit 2; }
mkdir -p "$2"
"$here/../chroot/debian.sh" "$suite" "$root"
if [ "$suite" = trixie ]; then "$here/../chroot/picamera2.sh" "$root"; fi

rm -rf "$root/source"
mkdir "$root/source"
git ls-files -z --cached --others --exclude-standard |
    tar --null --files-from=- --ignore-failed-read -c | tar -x -C "$root/source"
chroot "$root" env -i PATH=/usr/local/bin:/usr/sbin:/usr/bin HOME=/root \
    DEBIAN_FRONTEND=noninteractive /source/tests/boot/furnish.sh "$suite"
echo "PYTEST_ADDOPTS=${PYTEST_ADDOPTS:-}" >"$root/opt/guest/options"

trap 'rm -f "$root.img"' EXIT
mkfs.ext4 -q -F -d "$root" "$root.img" 5G
# With icount the guest's clock counts instructions, so the unit's own time-outs hold however slow
# or busy this machine is. Its kernel is told that three of them take a nanosecond: at one, the
# daemon cannot keep 12 frames a second, and refuses everyone before any challenge.
clock='tsc_early_khz=3000000 tsc=reliable'
timeout --foreground 3600 qemu-system-x86_64 -accel tcg -icount shift=0 -rtc clock=vm \
    -cpu Nehalem -smp 1 -m 2G -nodefaults -nic none -display none -no-reboot -serial stdio \
    -drive "file=$root.img,format=raw,if=virtio,cache=unsafe" \
    -kernel "$root/vmlinuz" -initrd "$root/initrd.img" \
    -append "root=/dev/vda rw console=ttyS0 quiet mitigations=off panic=-1 $clock" </dev/null |
    tee "$root.log"
grep -q '^tests: success' "$root.log"
