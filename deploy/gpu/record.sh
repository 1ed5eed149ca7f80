#!/bin/bash
# Records the measurements behind docs/gpu-results.md. It needs perfbot on PATH,
# Go, gcc and git, and leaves the checkout as it is. DIR must not exist yet.
#
#   record.sh DIR STEP...      then: go test -v ./deploy/gpu -recording DIR
#
# Each step but the last is one `perfbot compare`; repeat it for more trials.
#   bindings   cudaffi in turns with cuda-bindings, cuda.core and CuPy
#   whole      the whole built-in suite with the launch slowed, and what each case costs
#   five       five calls, each made twice on every 20th use
#   two        the same on every 50th use, with a threshold of 1%
#   launch     five calls, with $CHAIN dependent multiplications in each launch
#   unchanged  five calls, an empty commit
#   relinked   five calls, the same code in other link orders
#   noise      the same with a threshold of 0.1%, so that many pairs are taken
#   processes  five calls as whole processes, for benchstat
# STEP:SECONDS replaces the step's budget.
set -euo pipefail

[ $# -ge 2 ] || { sed -n '2,/^set /s/^# \?//p' "$0" >&2; exit 2; }
out=$(realpath -m "$1") source=$(realpath "$(dirname "$0")/../..")
shift
mkdir "$out"
work=$(mktemp -d)
trap 'cp "$work"/state/perfbot.db* "$out"; rm -rf "$work"' EXIT

# edit FILE SED-SCRIPT fails if the source has moved on and nothing matches.
edit() {
	sed -E "$2" "$1" >"$work/edited"
	! cmp -s "$1" "$work/edited" || { echo "$0: $2 matches nothing in $1" >&2; exit 1; }
	cp "$work/edited" "$1"
}

commit() { git add -A && git -c user.name=perfbot -c user.email=perfbot@localhost commit -q --allow-empty -m "$1"; }

# keep REGEXP limits the built-in suite to those operations.
keep() {
	edit cudaffi/overhead/operation.go "s/^import \(/&\"regexp\"/; s/return r.isNull\(\) && op.null == 0/& || !kept.MatchString(op.name)/"
	echo "var kept = regexp.MustCompile(\`^($1)\$\`)" >>cudaffi/overhead/operation.go
}

# plant PERIOD CHAIN sets the planted costs. The base counts uses too, so the
# sides differ only in the extra work.
plant() {
	printf 'package cudaffi\nvar uses, period, chain, product = 0, %d, %d, 3\n' $(($1 > 0 ? $1 + 1 : 0)) "$2" >cudaffi/planted.go
}

# relink adds functions, after which every seed gives another link order, as it
# does after most real commits.
relink() {
	for _ in $(seq "$trial"); do echo 'func init() { product = product*product + uses }'; done >>cudaffi/planted.go
}

prepare() {
	git init -q -b main "$work/repo"
	cd "$work/repo"
	tar -C "$source" -c --exclude='.*_cache' --exclude=__pycache__ cudaffi runner/turns deploy/python | tar -x
	sed '/^go /q' "$source/go.mod" >go.mod
	twice() { edit "cudaffi/$1" "s/^func $2\(.*/&\nif uses++; uses == period { uses = 0; $3 }/"; }
	commit source && git tag source
	twice context.go '\(c \*Context\) CurrentDevice' 'c.CurrentDevice()'
	twice tensormap.go '\(c \*Context\) EncodeTiled' 'c.EncodeTiled(m, t)'
	twice event.go '\(e \*Event\) Record' 'e.Record(s)'
	twice launch.go '\(s \*Stream\) Launch' 's.Launch(f, config, args...) }; { x := product; for range chain { x = x*x + 1 }; product = x'
	plant 0 0
	commit planted && git tag planted
	keep 'current device|tensor map encode|launch with (0|16) arguments|event record'
	commit five && git tag five
	# Fill the compiler's cache, as any earlier night would have.
	go build -trimpath -buildvcs=false -o /dev/null ./cudaffi/overhead/cmd
}

# compare BASE SECONDS KEYS commits the tree and compares it with BASE.
compare() {
	commit "$step $trial" && git branch "trial-$trial"
	cat >"$work/perfbot.toml" <<-TOML
		data_dir = "state"
		[[suite]]
		repo = "repo"
		branch = "main"
		budget = "${seconds:-$2}s"
		$3
		[[suite.benchmark]]
		match = "*"
		unit = "driver-calls/op"
		ignore = true
	TOML
	local began=$EPOCHREALTIME
	perfbot compare --config "$work/perfbot.toml" --json "$(git rev-parse "$1")" "$(git rev-parse HEAD)" >"$work/verdicts"
	printf '{"step":"%s","head":"%s","began":%s,"ended":%s,"verdicts":[%s]}\n' \
		"$step" "$(git rev-parse HEAD)" "$began" "$EPOCHREALTIME" "$(paste -sd, "$work/verdicts")" >>"$out/trials.jsonl"
}

from() { git checkout -q --detach "$1"; }

bindings() {
	local shared='(current device|compute capability)( from context)?|pointer attribute|event record|tensor map encode( three operands)?|launch with (0|4|16) arguments'
	from source
	keep "$shared|empty cgo call|batch of 100 launches with 16 arguments"
	# With one twin behind all twins, every case takes its turn in the same rounds.
	edit cudaffi/overhead/operation.go 's/\{Name: own.Twin,/& Twin: "empty cgo call",/'
	edit deploy/python/bindings/catalog.py "/^    Operation\(/{/\"($shared)\"/!d}; /^    Binding\(\"(numba-cuda|torch|triton)\"/d"
	echo 'cd deploy/python && gcc -O2 -shared -fPIC -o bindings/twins.so bindings/twins.c ../../cudaffi/overhead/twin.c' >build.sh
	echo 'cd deploy/python && exec python3 compare_bindings.py' >run.sh
	commit python
	# shellcheck disable=SC2016 # The build expands it.
	echo 'go build -trimpath -buildvcs=false -ldflags="-w -randlayout=$PERFBOT_LAYOUT" -o overhead ./cudaffi/overhead/cmd' >build.sh
	echo 'exec ./overhead' >run.sh
	plant 0 0 && relink
	compare HEAD~ 300 $'name = "bindings"\nbuild = ". ./build.sh"\nrun = ". ./run.sh"\nlayouts = 48'
}

whole() {
	from planted
	# Each process notes when it is first asked for a case.
	edit runner/turns/serve.go 's/^import \(/&"time"/; s/err = out.Encode\(p.take\(r\)\)/note(r.Case); &/'
	cat >>runner/turns/serve.go <<-GO
		var noted = map[string]bool{}
		var notes, _ = os.OpenFile("$out/cases.tsv", os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o644)
		func note(name string) {
			if !noted[name] { noted[name] = true; fmt.Fprintf(notes, "%d\t%s\n", time.Now().UnixNano(), name) }
		}
	GO
	commit noting
	plant 0 "$chain" && relink
	compare HEAD~ 180 'builtin = true'
}

processes() {
	from five
	edit cudaffi/overhead/operation.go 's/if op.noTwin \{/if true {/'
	go build -trimpath -buildvcs=false -o "$work/overhead" ./cudaffi/overhead/cmd
	git checkout -q .
	for ((end = SECONDS + ${seconds:-60}; SECONDS < end; )); do
		began=$EPOCHREALTIME
		"$work/overhead"
		echo "process $began $EPOCHREALTIME"
	done >>"$out/processes.txt"
}

export LC_ALL=C
chain=${CHAIN:-102} trial=0
prepare
for argument; do
	IFS=: read -r step seconds <<<"$argument"
	echo "== $step, after $SECONDS s" >&2
	trial=$((trial + 1))
	from five
	case $step in
	bindings | whole | processes) $step ;;
	five) plant 20 0; relink; compare five 60 'builtin = true' ;;
	two) plant 50 0; relink; compare five 180 $'builtin = true\nthreshold = "1%"' ;;
	launch) plant 0 "$chain"; relink; compare five 180 'builtin = true' ;;
	unchanged) compare five 60 'builtin = true' ;;
	relinked) relink; compare five 60 'builtin = true' ;;
	noise) relink; compare five 100 $'builtin = true\nthreshold = "0.1%"' ;;
	*) echo "$0: no step is called $step" >&2; exit 2 ;;
	esac
done
