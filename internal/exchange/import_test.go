package exchange

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/perfbot/perfbot/internal/bench"
	"github.com/perfbot/perfbot/store"
)

func TestImportRefusesOneNameFromTwoPrograms(t *testing.T) {
	database, err := store.Open(t.Context(), t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	defer database.Close()
	importer := Importer{Store: database, Suite: bench.Suite{Name: "s"}}
	for i, c := range []struct{ executable, name, expectedError string }{
		{"a/fill", "BM_Base", "<nil>"},
		{"b/fill", "BM_Base", "<nil>"},
		{"a/reduce", "BM_Other", "<nil>"},
		{"a/reduce", "BM_Base", `"fill" and "reduce" both have a benchmark "BM_Base"`},
	} {
		path := filepath.Join(t.TempDir(), "results.json")
		text := fmt.Sprintf(`{"context":{"executable":%q},"benchmarks":[{"name":%q,"iterations":1,"real_time":%d,"cpu_time":1,"time_unit":"ns"}]}`, c.executable, c.name, i+1)
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := importer.Import(t.Context(), path); !strings.Contains(fmt.Sprint(err), c.expectedError) {
			t.Errorf("%s of %s: got %v, expected %s", c.name, c.executable, err, c.expectedError)
		}
	}
}
