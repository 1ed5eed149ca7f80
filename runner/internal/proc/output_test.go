package proc

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestLogKeepsHeadAndTailHoweverItIsWritten(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var log Log
		var all string
		for i, size := range rapid.SliceOfN(rapid.IntRange(0, 3*logEnd), 0, 12).Draw(t, "writes") {
			text := strings.Repeat(string(rune('a'+i)), size)
			fmt.Fprint(&log, text)
			all += text
		}
		if dropped := len(all) - 2*logEnd; dropped > 0 {
			all = fmt.Sprintf("%s\n[%d bytes left out]\n%s", all[:logEnd], dropped, all[len(all)-logEnd:])
		}
		if log.String() != all {
			t.Fatal("the log differs")
		}
	})
}

func TestFirstErrorsDoNotDependOnHowOutputIsSplit(t *testing.T) {
	filler := strings.Repeat("a.c:1: warning: ignoring -Werror: x\n", 30)
	output := filler + "error[E0425]: no value\r\n --> a.rs:2\n" + filler + strings.Repeat("b.c:7: error: again\n", 20) + filler
	expected := "[the first errors in this output]\nerror[E0425]: no value\n --> a.rs:2\n" + strings.Repeat("b.c:7: error: again\n", 8)
	rapid.Check(t, func(t *rapid.T) {
		var log Log
		for chunk := range slices.Chunk([]byte(output), rapid.IntRange(1, len(output)).Draw(t, "chunkBytes")) {
			_, _ = log.Write(chunk)
		}
		if actual := log.GetFirstErrors(); actual != expected {
			t.Fatalf("got %q", actual)
		}
	})
}
