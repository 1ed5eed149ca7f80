package finding

import (
	"encoding/json"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"
)

var eventKinds = []EventKind{Suspect, Confirm, Dismiss, Worsen, Narrow, Fix, Return, Accept, Close, Persist}

func TestLives(t *testing.T) {
	for name, c := range map[string]struct {
		kind   Kind
		events []EventKind
		want   State
		awaits bool
	}{
		"a refuted suspect":                     {Regression, []EventKind{Suspect, Dismiss}, Dismissed, false},
		"a fix that does not last":              {Regression, []EventKind{Suspect, Confirm, Narrow, Worsen, Fix, Return}, Open, false},
		"a close waits for its check":           {Regression, []EventKind{Confirm, Close, Narrow}, Open, true},
		"a close that was right":                {Drift, []EventKind{Confirm, Close, Fix, Return}, Open, false},
		"a second close is final":               {Regression, []EventKind{Confirm, Close, Persist, Worsen, Close}, Accepted, false},
		"a return earns another check":          {Regression, []EventKind{Confirm, Close, Persist, Fix, Return, Close}, Open, true},
		"a changed machine cannot be rechecked": {Environment, []EventKind{Confirm, Close}, Accepted, false},
	} {
		f := Finding{Kind: c.kind}
		for _, kind := range c.events {
			if !f.Apply(Event{Kind: kind}) {
				t.Errorf("%s: %q was refused when %s", name, kind, f.State)
			}
		}
		if f.State != c.want || f.AwaitsCheck() != c.awaits {
			t.Errorf("%s: it is %s, and awaits a check: %v", name, f.State, f.AwaitsCheck())
		}
	}
}

func TestAnyEventsKeepThePromises(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		f := Finding{Kind: rapid.SampledFrom([]Kind{Regression, Drift, Improvement, Environment, Broken}).Draw(t, "kind")}
		var confirmed bool
		var reopenings int // since it was confirmed or came back
		var told float64
		for range 60 {
			event := Event{Kind: rapid.SampledFrom(eventKinds).Draw(t, "event"), Size: float64(rapid.IntRange(0, 2).Draw(t, "size"))}
			// Each night reads the finding back from the store.
			f.CheckedAt = "head"
			before := reloaded(t, f)
			if !f.Apply(event) {
				if diff := cmp.Diff(before, f); diff != "" {
					t.Fatalf("a refused event changed it:\n%s", diff)
				}
				if event.Kind == Accept && before.Live() {
					t.Fatal("a live finding cannot be accepted")
				}
				continue
			}
			latest := f.Latest().Kind
			confirmed = confirmed || latest == Confirm
			switch latest {
			case Persist:
				reopenings++
			case Return:
				reopenings = 0
			}
			if event.Size != 0 {
				told = event.Size
			}
			for promise, kept := range map[string]bool{
				"its history only grows, by one event":   slices.EqualFunc(before.Events, f.Events[:len(f.Events)-1], func(a, b Event) bool { return cmp.Equal(a, b) }),
				"accepted and dismissed are final":       before.State != Accepted && before.State != Dismissed,
				"only what was confirmed has an issue":   confirmed || f.State != Open && f.State != Fixed,
				"what had an issue is never doubted":     !confirmed || f.State != Suspected && f.State != Dismissed,
				"a person is overruled at most once":     reopenings <= 1 && (latest != Persist || before.AwaitsCheck()),
				"a close settles it or asks for a check": event.Kind != Close || f.State == Accepted || f.AwaitsCheck() && f.CheckedAt == "",
				"only a close asks for a check":          !f.AwaitsCheck() || before.AwaitsCheck() || latest == Close,
				"the told size is the latest":            f.ToldSize() == told,
				"an improvement is never watched":        f.Kind != Improvement || !f.Live(),
			} {
				if !kept {
					t.Fatalf("broken: %s\n%+v", promise, f)
				}
			}
		}
	})
}

func reloaded(t *rapid.T, f Finding) (again Finding) {
	text, err := json.Marshal(f)
	if err == nil {
		err = json.Unmarshal(text, &again)
	}
	if err != nil {
		t.Fatal(err)
	}
	return again
}
