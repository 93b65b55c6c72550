#!/bin/sh
# usage: enter_root.sh ROOT COMMAND...
# Runs a command in the folder /pmucheck of another system's tree, with none of our environment.
# Its mounts and processes are in namespaces of their own, which end with it.
set -eu

exec unshare --mount --pid --fork --kill-child sh -ec '
    root=$1
    shift
    mount -t proc proc "$root/proc"
    mount --rbind /dev "$root/dev"
    chroot "$root" env -i -C /pmucheck HOME=/root LANG=C.UTF-8 \
        PATH=/usr/local/bin:/usr/sbin:/usr/bin "$@"
    exit' sh "$@"
