#!/bin/sh
# Run our camera driver under the real picamera2, on libcamera's virtual cameras.
# Usage, as root from the checkout: virtual-cameras.sh FOLDER     (the folder is kept and reused)
set -eu
here=$(dirname "$0") root=$1
"$here/debian.sh" trixie "$root"

if [ ! -e "$root/.picamera2" ]; then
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
fi

mkdir -p "$root/usr/share/libcamera/pipeline/virtual"
cp "$here/virtual.yaml" "$root/usr/share/libcamera/pipeline/virtual/"
rm -rf "$root/opt/under-test"
mkdir "$root/opt/under-test"
cp -r "$here/../../drivers" "$here/virtual_cameras.py" "$root/opt/under-test/"
chroot "$root" env -i PYTHONPATH=/opt/python:/opt/under-test LIBCAMERA_LOG_LEVELS=4 \
    /usr/bin/timeout 180 /usr/bin/python3 -m pytest -v /opt/under-test/virtual_cameras.py
