package formats

import (
	"cmp"
	"strings"

	"github.com/perfbot/perfbot/internal/bench"
)

type pyperfFile struct {
	Metadata   pyperfMetadata `json:"metadata"`
	Benchmarks []struct {
		Metadata pyperfMetadata `json:"metadata"`
		// Common is the metadata of a benchmark up to version 5.
		Common pyperfMetadata `json:"common_metadata"`
		Runs   []struct {
			Metadata pyperfMetadata `json:"metadata"`
			// Values are for one loop. A calibration run has none.
			Values numbers `json:"values"`
			// Samples are the values up to version 5.
			Samples numbers `json:"samples"`
		} `json:"runs"`
	} `json:"benchmarks"`
}

// pyperfMetadata stands at the outermost level at which it is the same for all.
type pyperfMetadata struct {
	Name       string `json:"name"`
	Unit       string `json:"unit"`
	CPU        string `json:"cpu_model_name"`
	Python     string `json:"python_version"`
	Commit     string `json:"commit_id"`
	CommitDate string `json:"commit_date"`
	Date       string `json:"date"`
}

func (m pyperfMetadata) over(outer pyperfMetadata) pyperfMetadata {
	return pyperfMetadata{
		Name:       cmp.Or(m.Name, outer.Name),
		Unit:       cmp.Or(m.Unit, outer.Unit),
		CPU:        cmp.Or(m.CPU, outer.CPU),
		Python:     cmp.Or(m.Python, outer.Python),
		Commit:     cmp.Or(m.Commit, outer.Commit),
		CommitDate: cmp.Or(m.CommitDate, outer.CommitDate),
		Date:       cmp.Or(m.Date, outer.Date),
	}
}

func readPyperf(doc *document, c *collector) error {
	var file pyperfFile
	if err := doc.decode(&file); err != nil {
		return err
	}
	first := file.Metadata
	for _, b := range file.Benchmarks {
		shared := b.Metadata.over(b.Common).over(file.Metadata)
		for i, run := range b.Runs {
			metadata := run.Metadata.over(shared)
			metadata.Name = clampName(metadata.Name)
			if i == 0 && !c.claimName(metadata.Name) {
				break
			}
			first = first.over(metadata)
			unit := strings.ToLower(cmp.Or(strings.TrimSpace(metadata.Unit), "second"))
			s := c.add(metadata.Name, unit, append(run.Values, run.Samples...)...)
			if unit == "byte" { // from --track-memory or --tracemalloc
				s.Better = bench.LowerIsBetter
			}
		}
	}
	c.out.Commit, c.out.Time = parseCommit(first.Commit), doc.date(cmp.Or(first.CommitDate, first.Date))
	c.out.CommitTime = parseDate(first.CommitDate)
	c.fact(bench.FactCPU, first.CPU)
	version, _, _ := strings.Cut(first.Python, " ")
	c.fact(factPython, version)
	return nil
}
