package formats

import (
	"cmp"
	"encoding/json/jsontext"

	"github.com/perfbot/perfbot/internal/bench"
)

// factPython names the interpreter's version.
const factPython = "python"

type pytestFile struct {
	Machine struct {
		Python label `json:"python_version"`
		CPU    struct {
			Brand    label `json:"brand_raw"`
			OldBrand label `json:"brand"`
		} `json:"cpu"`
	} `json:"machine_info"`
	Commit struct {
		ID   label  `json:"id"`
		Time string `json:"time"`
	} `json:"commit_info"`
	Date       string `json:"datetime"`
	Benchmarks []struct {
		Name     string      `json:"name"`
		FullName string      `json:"fullname"`
		Stats    pytestStats `json:"stats"`
	} `json:"benchmarks"`
}

// pytestStats are in seconds for one iteration.
type pytestStats struct {
	Median number         `json:"median"`
	Rounds number         `json:"rounds"`
	Data   jsontext.Value `json:"data"`
}

// values are the rounds if the file has them all, and otherwise their median.
func (s pytestStats) values() []float64 {
	var data numbers
	if data.UnmarshalJSON(s.Data) == nil && len(data) > 0 && float64(len(data)) == s.Rounds.value {
		return data
	}
	return []float64{s.Median.float()}
}

func readPytest(doc *document, c *collector) error {
	var file pytestFile
	if err := doc.decode(&file); err != nil {
		return err
	}
	c.out.Commit, c.out.Time = parseCommit(string(file.Commit.ID)), doc.date(file.Date)
	c.out.CommitTime = doc.date(file.Commit.Time)
	c.fact(bench.FactCPU, string(cmp.Or(file.Machine.CPU.Brand, file.Machine.CPU.OldBrand)))
	c.fact(factPython, string(file.Machine.Python))
	for _, b := range file.Benchmarks {
		if name := cmp.Or(b.FullName, b.Name); c.claimName(name) {
			c.add(name, "s", b.Stats.values()...)
		}
	}
	return nil
}
