package exchange

import (
	"bytes"
	"encoding/json"
	"log/slog"
	"slices"
	"strings"
	"testing"
)

func FuzzDetect(f *testing.F) {
	f.Add("\ufeff" + `{"name":"a","lower_is_better":true,"values":[1,1,1,1,1,1,2,2,2,2,2]}` + "\r\n\r\n" + `{"Name":"b","values":[]}`)
	f.Add(`{"name":"c","lower_is_better":false,"values":[1e308,-1e308,0,5e-324,null]}`)
	slog.SetDefault(slog.New(slog.DiscardHandler))
	f.Fuzz(func(t *testing.T, text string) {
		var out bytes.Buffer
		err := Detector{Replay: true, Threshold: 0.03}.Detect(&out, strings.NewReader(text))
		if err != nil && out.Len() > 0 {
			t.Errorf("wrote %q and then failed: %v", &out, err)
		}
		for line := range strings.Lines(out.String()) {
			var series struct{ Changes []int }
			if json.Unmarshal([]byte(line), &series) != nil || series.Changes == nil || !slices.IsSorted(append([]int{1}, series.Changes...)) {
				t.Errorf("wrote %q", line)
			}
		}
	})
}
