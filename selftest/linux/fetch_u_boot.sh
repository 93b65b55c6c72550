#!/bin/sh
# usage: fetch_u_boot.sh FILE
# Unpacks Debian 13's U-Boot for QEMU's 64-bit PC to FILE, from this machine's own mirror.
set -eu

. "$(dirname "$0")/private_apt.sh"
mirror=$(apt get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p)
keys=/usr/share/keyrings/debian-archive-keyring.gpg
echo "deb [signed-by=$keys] ${mirror:?apt has no Debian mirror here} trixie main" >"$work/trixie.list"
cat >"$work/trixie.conf" <<END
Dir::Etc::SourceList "$work/trixie.list";
Dir::Etc::SourceParts "-";
END
export APT_CONFIG="$work/trixie.conf"
apt get -qq update
package_files u-boot-qemu/trixie |
    tar --extract --to-stdout ./usr/lib/u-boot/qemu-x86_64/u-boot.rom >"$1"
