#!/bin/sh
# Runs cudaffi's GPU tests plainly, under the race detector, with full cgo
# pointer checks, and under compute-sanitizer. It fails without a GPU.
#
#   test-binding.sh            build and run
#   test-binding.sh build DIR  only build, for a GPU host that has no Go
#   test-binding.sh run DIR    only run, from a checkout of the same commit
set -eu

build() {
	go test -c -o "$dir/plain.test"
	go test -c -race -o "$dir/race.test"
	GOEXPERIMENT=cgocheck2 go test -c -o "$dir/cgocheck2.test"
}

check() {
	echo "== $*"
	"$@" -test.timeout 3m || failed=1
}

run() {
	export CUDAFFI_GPU_ONLY=1
	failed=0
	check "$dir/plain.test"
	check "$dir/race.test"
	check "$dir/cgocheck2.test"
	# The tests provoke API errors on purpose, and one of them a bad access.
	check compute-sanitizer --error-exitcode 1 --report-api-errors no "$dir/plain.test" -test.skip StickyError
	return $failed
}

case "$#:${1-}" in
0:)
	dir=$(mktemp -d)
	trap 'rm -rf "$dir"' EXIT
	;;
2:build | 2:run) dir=$(realpath -m "$2") ;;
*)
	echo "usage: $0 [build DIR | run DIR]" >&2
	exit 2
	;;
esac
cd "$(dirname "$0")/../../cudaffi"
[ "${1-}" = run ] || build
[ "${1-}" = build ] || run
