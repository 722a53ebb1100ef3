# shellcheck shell=bash
# The shell and the utilities of the cluster tests' image. Prints BUSYBOX.

locate_busybox() {
  locate_program BUSYBOX busybox "$1"
}

busybox_from_debian() {
  debian_programs "$1" busybox-static
  # Before Debian 13 the package has it in /bin.
  if [[ ! -e $1/bin/busybox ]]; then ln -sfn root/bin "$1/bin"; fi
}
