#!/usr/bin/env bash
# Starts runs on a perfbot service and waits for them. It fails if one does.
# action.yml lists the variables that it reads. It needs curl and jq.
set -euo pipefail

# Answers quote names and refs, which must not pass for workflow commands.
resume=$(od -An -N16 -tx1 /dev/urandom | tr -d ' ')
answer=$(mktemp)
echo "::stop-commands::$resume"
trap 'rm -f "$answer"; echo "::$resume::"' EXIT

fail() {
	echo "perfbot: $*"
	exit 1
}

url=${PERFBOT_URL%/} token=${PERFBOT_TRIGGER_TOKEN//[[:space:]]/} limit=$PERFBOT_WAIT_SECONDS
protected='^(https://|http://(localhost|127\.0\.0\.1|\[::1\])(:[0-9]+)?(/|$))'
[[ $url =~ $protected ]] || fail "url must start with https://, or be http:// on localhost, so that the token is not sent in the clear"
[[ $token ]] || fail "token is empty; a workflow from a fork gets no secrets"
[[ $limit =~ ^[1-9][0-9]{0,8}$ ]] || fail "timeout-seconds must be a whole number above 0"

# call PATH [CURL-OPTION...] sets $status, to 000 if no whole answer came, and
# fills $answer. The token stays off the command line, which other users can read.
call() {
	status=$(curl --disable --silent --show-error --globoff --connect-timeout 30 \
		--max-time "$((limit > SECONDS ? limit - SECONDS : 1))" --output "$answer" --write-out '%{http_code}' \
		--header @<(printf 'Authorization: Bearer %s\n' "$token") "${@:2}" --url "$url$1") || status=000
}

refused() { fail "the service answered $status: $(head -c 1000 "$answer")"; }

call /api/runs --header 'Content-Type: application/json' \
	--data-raw "$(jq -cn '{suite: env.PERFBOT_SUITE, ref: env.PERFBOT_REF}')"
[[ $status != 000 ]] || fail "no answer from $url"
[[ $status == 202 ]] || refused
runs=$(jq -r '[.runs[].id | numbers] | join(" ")' "$answer")
[[ $runs ]] || refused
echo "runs=$runs" >>"$GITHUB_OUTPUT"

# await RUN reports each change until the run ends. The queue outlives a restart
# of the service, so an outage is waited out.
await() {
	local pause=1 line shown=
	while :; do
		call "/api/runs/$1"
		case $status in
		200)
			line=$(jq -r '"run \(.id) of \(.suite): " + ([.state, .progress, .error | strings] | join(": "))' "$answer")
			[[ $line == "$shown" ]] || echo "$line"
			shown=$line
			state=$(jq -r .state "$answer")
			[[ $state != "done" && $state != failed ]] || return 0
			;;
		000 | 429 | 5??) echo "run $1: the service is away; waiting" ;;
		*) refused ;;
		esac
		((SECONDS < limit)) || fail "run $1 did not end within $limit s, and goes on; raise timeout-seconds"
		sleep "$pause"
		pause=$((pause < 15 ? pause + 1 : pause))
	done
}

failed=
for run in $runs; do
	await "$run"
	[[ $state == "done" ]] || failed+=" $run"
done
[[ -z $failed ]] || fail "failed runs:$failed"
