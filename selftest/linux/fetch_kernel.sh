#!/bin/sh
# usage: fetch_kernel.sh FILE
# Unpacks Debian's newest Linux 6.12 to FILE. Debian 12 and 13 both have that series, but no
# metapackage leads to it on both.
set -eu

command -v apt-get >/dev/null || {
    echo "There is no apt here. Pass a Linux 6.12 bzImage as LINUX_KERNEL=FILE." >&2
    exit 1
}
. "$(dirname "$0")/private_apt.sh"
package=$(apt cache pkgnames linux-image-6.12. | grep -E '\+deb[0-9.+]+-amd64$' |
    sort --version-sort | tail -n 1)
echo "Downloading ${package:?apt offers no Linux 6.12. Pass a bzImage of it as LINUX_KERNEL=FILE}, without installing it"
package_files "$package" | tar --extract --to-stdout --wildcards './boot/vmlinuz-*' >"$1"
