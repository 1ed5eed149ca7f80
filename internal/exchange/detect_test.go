package exchange

import (
	"fmt"
	"strings"
	"testing"
)

func TestDetectKeepsLongAndShortLinesApart(t *testing.T) {
	var in, want, got strings.Builder
	for _, half := range []int{10, 400_000, 10, 2000, 5000} {
		values := strings.Repeat("1,", half) + strings.Repeat("2,", half-1) + "2"
		fmt.Fprintf(&in, "\r\n"+`{"name":"a","values":[%s]}`, values)
		fmt.Fprintf(&want, `{"name":"a","changes":[%d]}`+"\n", half)
	}
	if err := (Detector{}).Detect(&got, strings.NewReader(in.String())); err != nil || got.String() != want.String() {
		t.Fatalf("%v, got:\n%s", err, &got)
	}
}
