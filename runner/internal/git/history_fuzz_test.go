package git

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

// FuzzHistory gives git all that a commit's author chooses, and reads it back.
// None of it may be lost, spill into a neighbour, or be impossible to store.
func FuzzHistory(f *testing.F) {
	f.Add("Ann", uint64(1700000000), "Subject\n\nBody", "a/b.go", "3\nend\n\n")
	f.Add("\xff\r", uint64(0), "commit 1\r\n\x002\x00x\x00y", "-a \"b\"\t\xff missing", "")
	f.Add("", uint64(1<<40), "", "a\nb", "\n")
	f.Add("A", uint64(1<<63), "\n\nx", "a\r", "blob 1")
	mirror := Mirror{Dir: f.TempDir()}
	if _, err := mirror.run(f.Context(), "init", "--quiet", "--bare"); err != nil {
		f.Fatal(err)
	}
	plainLine := regexp.MustCompile(`^\w([ -~]*\w)?$`)
	f.Fuzz(func(t *testing.T, author string, seconds uint64, message, path, content string) {
		if !fs.ValidPath(strings.ToValidUTF8(path, "?")) || path == "." || strings.HasPrefix(path, "last") ||
			strings.Contains(path, "\x00") || strings.ContainsAny(author, "<>\n\x00") {
			t.Skip("git cannot hold it")
		}
		// In the first commit the path is a folder, which must not pass for a file.
		quoted := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`).Replace(path)
		const commit = "commit refs/heads/main\nmark :1\ncommitter %s <> %d +0000\ndata %d\n%s\nM 644 inline \"%s\"\ndata %d\n%s\nM 644 inline last\ndata 1\n%d\n\nget-mark :1\n"
		out, err := mirror.feed(t.Context(), fmt.Sprintf(commit, "First", 1, 5, "First", quoted+"/inner", 0, "", 1)+
			fmt.Sprintf(commit, author, seconds, len(message), message, quoted, len(content), content, 2),
			"-c", "core.fsync=none", "fast-import", "--quiet", "--force")
		if err != nil {
			t.Skip(err)
		}
		shas := strings.Fields(out)

		commits, err := mirror.Commits(t.Context(), shas)
		if err != nil || commits[0].Author+commits[0].Subject != "FirstFirst" || commits[1].SHA != shas[1] {
			t.Fatalf("%q, %v", commits, err)
		}
		got := commits[1]
		subject, _, _ := strings.Cut(message, "\n\n")
		if _, err := json.Marshal(got); err != nil || !utf8.ValidString(got.Author+got.Subject) || seconds < 1<<32 && got.Time.Unix() != int64(seconds) ||
			plainLine.MatchString(author) && got.Author != author || plainLine.MatchString(subject) && got.Subject != subject {
			t.Errorf("%q, %v", got, err)
		}

		changed, err := mirror.Changed(t.Context(), shas[0], shas[1])
		if want := []string{path, path + "/inner", "last"}; err != nil || !slices.Equal(slices.Sorted(slices.Values(changed)), slices.Sorted(slices.Values(want))) {
			t.Fatalf("changed: %q, %v", changed, err)
		}
		for i, want := range []map[string]string{{path + "/inner": "", "last": "1"}, {path: content, "last": "2"}} {
			if files, err := mirror.Files(t.Context(), shas[i], changed); err != nil || !maps.Equal(files, want) {
				t.Errorf("commit %d has %q, want %q: %v", i, files, want, err)
			}
		}
	})
}
