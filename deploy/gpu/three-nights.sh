#!/usr/bin/env bash
# Runs three nights of the built-in suite, with default settings, on a scratch clone of this
# repository and a GitHub on loopback: a baseline, a comment-only commit, and a commit that makes
# tensor-map encoding slower. It fails unless the last alone opens an issue, with the right commit
# and size.
#
# usage: deploy/gpu/three-nights.sh [FOLDER]      FOLDER keeps the clone, the data and the issue
#
# It needs Go, gcc, git, curl and python3. To use binaries that were built elsewhere, name them in
# $PERFBOT and $LOOPBACK_GITHUB. Without a GPU it runs on the null driver, and says so.
set -euo pipefail

source=$(git -C "$(dirname "$0")" rev-parse --show-toplevel)
mkdir -p "${work:=${1:-$(mktemp -d)}}"
cd "$work"
work=$PWD
[ -n "${PERFBOT:-}" ] || go build -C "$source" -o "${PERFBOT:=$work/perfbot}" ./cmd/perfbot
[ -n "${LOOPBACK_GITHUB:-}" ] || go build -C "$source" -o "${LOOPBACK_GITHUB:=$work/github}" ./internal/githubtest/cmd

coproc github { exec "$LOOPBACK_GITHUB" -repo acme/binding; }
github_pid=$!
trap 'kill "$github_pid"' EXIT
read -r url <&"${github[0]}"
read -r GITHUB_TOKEN <&"${github[0]}"
export GITHUB_TOKEN

git clone -q "$source" clone
printf 'data_dir = "state"\n[github]\nrepo = "acme/binding"\napi_url = "%s"\n' "$url" >perfbot.toml

commit() { git -C clone -c user.name=perfbot -c user.email=perfbot@example.com commit -qam "$1"; }

night() {
  local began=$SECONDS
  "$PERFBOT" run --repo clone | tee "night$1.txt"
  echo "Night $1 took $((SECONDS - began)) s." | tee -a "night$1.txt"
  curl -fsS -H "Authorization: Bearer $GITHUB_TOKEN" "${url}repos/acme/binding/issues?state=all" |
    python3 -c '
import json, sys
issues = [i for i in json.load(sys.stdin) if "Performance status" not in i["title"]]
for issue in issues:
    print("#", issue["title"], "\n\n" + issue["body"], file=open("issue.md", "w"))
assert len(issues) == int(sys.argv[1]), [issue["title"] for issue in issues]' "$2"
}

night 1 0

echo '// A comment changes nothing.' >>clone/cudaffi/launch.go
commit "Add a comment"
night 2 0

go build -C clone -o "$work/before" ./cudaffi/overhead/cmd
sed -i 's/^func (c \*Context) EncodeTiled(.*{$/&\n\tchecksum()/' clone/cudaffi/tensormap.go
cat >>clone/cudaffi/tensormap.go <<'GO'

var sum uint64 = 1

//go:noinline
func checksum() {
	next := sum
	for range 50 {
		next = next*6364136223846793005 ^ next>>29
	}
	sum = next
}
GO
commit "Keep a checksum while encoding tensor maps"
culprit=$(git -C clone rev-parse HEAD)
go build -C clone -o "$work/after" ./cudaffi/overhead/cmd
# A later commit, so that the head is the wrong answer.
echo '// Nor does this one.' >>clone/cudaffi/launch.go
commit "Add another comment"
night 3 1

# The size is checked without perfbot: each build times itself in 20 processes. One lasts only
# 50 ms, so a busy host slows some of them throughout. So each time is divided by that of the C twin
# in the same process, which the commit does not touch.
echo 'tensor map encode' >only.txt
for _ in {1..20}; do
  for build in before after; do
    PERFBOT_ONLY=only.txt "./$build" | awk -v build="$build" '/^ *tensor map encode / { print build, $4, $5 }'
  done
done >alone.txt
# shellcheck disable=SC2016 # The backticks are Markdown.
"$PERFBOT" findings --json | python3 -c '
import json, re, statistics, sys
(finding,) = [f for f in map(json.loads, sys.stdin) if f["state"] == "open"]
assert finding["kind"] == "regression" and finding["commits"] == [sys.argv[1]], finding
assert all("tensor map" in name for name in finding["benchmarks"]), finding
issue = open("issue.md").read()
assert sys.argv[1][:7] in issue.splitlines()[0]
told = float(re.search(r"\| `tensor map encode` \|.*?([+]\d+\.\d)%", issue)[1]) / 100
rows = [line.split() for line in open("alone.txt")]
ratios = {build: sorted(float(ns) / float(twin) for name, ns, twin in rows if name == build) for build in ("before", "after")}
before, after = map(statistics.median, ratios.values())
alone = after / before - 1
print(f"One issue, which names {sys.argv[1][:7]} and says {told:+.1%}; the builds alone differ by {alone:+.1%}.")
assert abs(told - alone) < alone / 3, ratios' "$culprit"
echo "The issue is in $work/issue.md"
