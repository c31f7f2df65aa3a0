#!/bin/sh
# Make a minimal Debian system in a folder, once. Needs root and debootstrap.
# Usage: debian.sh bookworm|trixie FOLDER        MIRROR chooses another mirror.
set -eu
suite=$1 root=$2
[ -e "$root/.debian" ] && exit
debootstrap --variant=minbase --include=ca-certificates "$suite" "$root" ${MIRROR:+"$MIRROR"}
# Inside, trust the same authorities as outside, and start no service.
mkdir -p "$root/usr/local/share/ca-certificates"
cp /etc/ssl/certs/ca-certificates.crt "$root/usr/local/share/ca-certificates/host.crt"
chroot "$root" update-ca-certificates
cp /etc/hosts "$root/etc/hosts"
printf '#!/bin/sh\nexit 101\n' >"$root/usr/sbin/policy-rc.d"
chmod +x "$root/usr/sbin/policy-rc.d"
echo force-unsafe-io >"$root/etc/dpkg/dpkg.cfg.d/scratch"
touch "$root/.debian"
