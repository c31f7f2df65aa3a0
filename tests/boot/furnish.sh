#!/bin/sh
# Inside the chroot: install livegate as a technician would, then add what stands in for a Pi.
# Usage: furnish.sh bookworm|trixie
set -eu
here=/source/tests/boot python=/opt/livegate/venv/bin/python

if [ ! -e /.kernel ]; then
    mkdir -p /etc/initramfs-tools/conf.d
    echo MODULES=list >/etc/initramfs-tools/conf.d/small
    printf '%s\n' virtio_pci virtio_blk ext4 >/etc/initramfs-tools/modules
    apt-get -qq update
    apt-get -qq install --no-install-recommends linux-image-amd64 linux-headers-amd64 make zstd \
        systemd-sysv udev dbus mosquitto python3-pytest v4l-utils
    touch /.kernel
fi

/source/systemd/install.sh lab-1
cp $here/config.yaml /etc/livegate/
echo secret >/etc/livegate/mqtt.password
/opt/livegate/apply.sh

printf 'listener 1883 localhost\npassword_file /etc/mosquitto/passwords\n' \
    >/etc/mosquitto/conf.d/door.conf
rm -f /etc/mosquitto/passwords
mosquitto_passwd -b -c /etc/mosquitto/passwords lab-1 secret
chown mosquitto /etc/mosquitto/passwords
echo '127.0.0.1 localhost' >/etc/hosts

# The LEDs' pins, and a webcam's controls.
kernel=$(ls /lib/modules)
mkdir -p /opt/guest/modules /usr/share/libcamera/pipeline/virtual
cp -p $here/*.c /opt/guest/modules/
echo 'obj-m := pins.o exposure.o' >/opt/guest/modules/Kbuild
make -s -C "/lib/modules/$kernel/build" M=/opt/guest/modules modules
cp /opt/guest/modules/*.ko "/lib/modules/$kernel/"
depmod "$kernel"
printf '%s\n' leds-gpio pins >/etc/modules-load.d/pins.conf

# The cameras. The rule is what Raspberry Pi OS does for a Pi 5.
$python $here/pictures.py
echo 'KERNEL=="system", SUBSYSTEM=="dma_heap", GROUP="video", MODE="0660", SYMLINK+="dma_heap/vidbuf_cached"' \
    >/etc/udev/rules.d/60-dma-heap.rules
site=$($python -c 'import site; print(site.getsitepackages()[0])')
if [ "$1" = trixie ]; then
    echo /opt/python >"$site/guest.pth"
    cp $here/cameras_trixie.py /source/tests/chroot/virtual_picamera2.py /opt/python/
    grep -q cameras_trixie /opt/python/picamera2/__init__.py ||
        echo 'from cameras_trixie import Picamera2' >>/opt/python/picamera2/__init__.py
    $python -m compileall -qq /opt/python || true
else
    install -D -t /opt/guest/tests/drivers/pi /source/tests/drivers/pi/fakes.py
    cp $here/cameras_bookworm.py /opt/guest/picamera2.py
    echo /opt/guest >"$site/guest.pth"
fi

cp $here/guest.service /etc/systemd/system/
systemctl enable guest
systemctl mask getty.target apt-daily.timer apt-daily-upgrade.timer
systemd-machine-id-setup
