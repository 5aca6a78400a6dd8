#!/bin/busybox sh
# shellcheck shell=dash
# The first process of the guest that scripts/guest starts. It mounts the host's files, runs the
# command among them, leaves the output and the status in /io, and powers off.
set -e
/bin/busybox --install -s /bin
mount -t proc proc /proc
mount -t devtmpfs dev /dev
while read -r module; do insmod "/modules/$module.ko"; done </modules/order
ip link set lo up
hostname numa-guest

# mount9p OPTIONS TAG FOLDER
mount9p() { mount -t 9p -o "trans=virtio,version=9p2000.L,msize=512000,$1" "$2" "$3"; }
mount9p cache=none io /io
mount9p ro,cache=loose host /host
mount -t proc proc /host/proc
mount -t sysfs sys /host/sys
mount -t cgroup2 cgroup2 /host/sys/fs/cgroup
mount -t devtmpfs dev /host/dev
mkdir /dev/shm /dev/pts
mount -t devpts devpts /host/dev/pts
for folder in tmp run dev/shm; do mount -t tmpfs tmpfs /host/$folder; done
ln -s /proc/self/fd /dev/fd
ln -s fd/0 /dev/stdin
ln -s fd/1 /dev/stdout
ln -s fd/2 /dev/stderr
if [ -e /io/counts ]; then
  touch /host/run/numa-counts
  mount --bind /io/counts /host/run/numa-counts
fi

# Linkers need shared writable mappings, which uncached 9p refuses.
share_count=0
share() {
  mkdir -p "/host$1"
  mount9p cache=mmap "share$share_count" "/host$1"
  share_count=$((share_count + 1))
}
# The job calls share for each shared folder, and sets the arguments to the command.
# shellcheck source=/dev/null
. /job

# The model machine boots on one CPU.
for online in /host/sys/devices/system/cpu/cpu*/online; do echo 1 >"$online"; done

# The output goes through pipes, so that a redirection to /dev/stderr cannot truncate it.
mkfifo /stdout /stderr
cat /stdout >>/io/stdout &
cat /stderr >>/io/stderr &
cgroup=/host/sys/fs/cgroup
echo +cpuset >$cgroup/cgroup.subtree_control
mkdir $cgroup/command
status=0
(
  echo 0 >$cgroup/command/cgroup.procs
  exec chroot /host /usr/bin/env -i "$@" </dev/null >/stdout 2>/stderr
) || status=$?
# Processes that the command left in the background would hold the pipes open.
echo 1 >$cgroup/command/cgroup.kill
wait
sync
echo "$status" >/io/status
reboot -f
