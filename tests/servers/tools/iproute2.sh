# shellcheck shell=bash
# For the hosts of the chaos test. Prints IP.

locate_iproute2() {
  locate_program IP ip "$1"
}

iproute2_from_debian() {
  debian_programs "$1" iproute2
}
