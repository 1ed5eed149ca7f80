package history

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

// margin is how far a found change may lie from a marked one.
const margin = 5

type recorded struct {
	Values []float64
	// Labels holds each person's marks.
	Labels map[string][]int
}

func load(t *testing.T, name string) []recorded {
	t.Helper()
	dir := os.Getenv("PERFBOT_TEST_DATA")
	if dir == "" {
		t.Skip("set PERFBOT_TEST_DATA to the folder that holds series/")
	}
	file, err := os.Open(filepath.Join(dir, "series", name+".jsonl"))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	var all []recorded
	for decoder := json.NewDecoder(file); decoder.More(); {
		var r recorded
		if err := decoder.Decode(&r); err != nil {
			t.Fatal(err)
		}
		all = append(all, r)
	}
	return all
}

func distance(a, b int) int { return max(a-b, b-a) }

// nearest returns the position in sorted of the first index closest to target, within the margin.
func nearest(sorted []int, target int) (position int, ok bool) {
	best := margin + 1
	for i, index := range sorted {
		if d := distance(index, target); d < best {
			position, best = i, d
		}
	}
	return position, best <= margin
}

func union(lists ...[]int) []int {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(lists...))))
}

// hits counts the marks that get a found change of their own.
func hits(marks, found []int) float64 {
	free := slices.Clone(found)
	for _, mark := range marks {
		if i, ok := nearest(free, mark); ok {
			free = slices.Delete(free, i, i+1)
		}
	}
	return float64(len(found) - len(free))
}

// tcpdF1 is TCPDBench's score for one series, in which index 0 is always a change.
func tcpdF1(people [][]int, found []int) float64 {
	origin := []int{0}
	found = union(found, origin)
	precision, recall := hits(union(union(people...), origin), found)/float64(len(found)), 0.0
	for _, marks := range people {
		marks = union(marks, origin)
		recall += hits(marks, found) / float64(len(marks)*len(people))
	}
	return 2 * precision * recall / (precision + recall)
}

// consensus returns the changes that most people marked. It uses up the marks,
// taking the largest and then the tightest group first.
func consensus(people [][]int) []int {
	var agreed []int
	for {
		centre, group, tightest := 0, []int(nil), 0
		for _, c := range union(people...) {
			near, spread := []int(nil), 0
			for _, marks := range people {
				if i, ok := nearest(marks, c); ok {
					near, spread = append(near, marks[i]), spread+distance(marks[i], c)
				}
			}
			if len(near) > len(group) || len(near) == len(group) && spread < tightest {
				centre, group, tightest = c, near, spread
			}
		}
		if 2*len(group) <= len(people) {
			slices.Sort(agreed)
			return agreed
		}
		slices.Sort(group)
		agreed = append(agreed, group[(len(group)-1)/2])
		for who, marks := range people {
			if i, ok := nearest(marks, centre); ok {
				people[who] = slices.Delete(marks, i, i+1)
			}
		}
	}
}

func TestScoresOnLabelledSeries(t *testing.T) {
	all := load(t, "labelled")
	var tcpd, right, total float64
	for _, r := range all {
		var people [][]int
		for marks := range maps.Values(r.Labels) {
			people = append(people, slices.DeleteFunc(union(marks), func(i int) bool { return i == 0 }))
		}
		found := Changes(r.Values)
		tcpd += tcpdF1(people, found) / float64(len(all))
		agreed := consensus(people)
		right += hits(agreed, found)
		total += float64(len(agreed) + len(found))
	}
	f1 := 2 * right / total
	t.Logf("consensus F1 %.3f, TCPDBench F1 %.3f", f1, tcpd)
	if !(f1 >= 0.69 && tcpd >= 0.88) {
		t.Error("want at least 0.69 and 0.88")
	}
}

func TestScoresOnQuietSeries(t *testing.T) {
	const stepAt = 110
	all := load(t, "quiet")
	var falseAlerts, nights float64
	within := map[int]float64{}
	for _, r := range all {
		nights += float64(len(r.Values) - stepAt)
		for _, a := range Alerts(r.Values, true, 0.03) {
			if a.At >= stepAt {
				falseAlerts++
			}
		}
		slowed := slices.Concat(r.Values[:stepAt], mapped(r.Values[stepAt:], func(_ int, v float64) float64 { return v * 1.05 }))
		for _, n := range []int{3, 7} {
			if slices.ContainsFunc(Alerts(slowed[:stepAt+n], true, 0.03), func(a Alert) bool {
				return a.At >= stepAt && distance(a.Index, stepAt) <= margin
			}) {
				within[n] += 100 / float64(len(all))
			}
		}
	}
	rate := 1000 * falseAlerts / nights
	t.Logf("%.2f false alerts per 1,000; 5%% steps found within 3 values %.0f%%, within 7 %.0f%%", rate, within[3], within[7])
	if !(rate <= 1.2 && within[3] >= 60 && within[7] >= 75) {
		t.Error("want at most 1.2, and at least 60% and 75%")
	}
}

func TestWindowAgreesWithFullReplay(t *testing.T) {
	var nights, alerts, differ int
	for _, r := range slices.Concat(load(t, "labelled"), load(t, "cuda-jl"), load(t, "numba")) {
		full := Alerts(r.Values, true, 0.03)
		for now := Window; now < len(r.Values); now++ {
			want := slices.ContainsFunc(full, func(a Alert) bool { return a.At == now })
			recent := Alerts(r.Values[now+1-Window:now+1], true, 0.03)
			got := len(recent) > 0 && recent[len(recent)-1].At == Window-1
			nights++
			if want {
				alerts++
			}
			if got != want {
				differ++
			}
		}
	}
	t.Logf("%d of %d nights differ; %d alerts", differ, nights, alerts)
	if alerts == 0 || differ > 0 {
		t.Error("want some alerts and no difference")
	}
}
