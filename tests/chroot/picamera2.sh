#!/bin/sh
# Add libcamera to a Trixie made by debian.sh, and picamera2 in its /opt/python, once.
# Usage: picamera2.sh FOLDER
set -eu
root=$1
[ -e "$root/.picamera2" ] && exit
# Trixie's own libcamera 0.4 loses virtual frames, so take the one from backports.
sed -n '1s/ trixie / trixie-backports /p' "$root/etc/apt/sources.list" \
    >"$root/etc/apt/sources.list.d/backports.list"
chroot "$root" env -i PATH=/usr/sbin:/usr/bin DEBIAN_FRONTEND=noninteractive sh -ec '
    apt-get update
    apt-get install -y --no-install-recommends python3-venv python3-numpy python3-pil \
        python3-prctl python3-libarchive-c python3-jsonschema python3-piexif python3-tqdm
    apt-get install -y --no-install-recommends -t trixie-backports python3-libcamera libcamera-ipa'
pip="${PYTHON:-python3} -m pip install --upgrade --target $root/opt/python --no-deps"
$pip --python-version 3.13 --only-binary=:all: \
    picamera2==0.3.38 simplejpeg videodev2 av OpenEXR opencv-python-headless \
    pytest pluggy iniconfig packaging pygments
$pip pidng
# picamera2 imports this for its DRM preview, which we never open.
echo 'from unittest.mock import Mock; PixelFormat = Mock()' >"$root/opt/python/pykms.py"
touch "$root/.picamera2"
