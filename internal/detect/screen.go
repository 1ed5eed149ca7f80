package detect

import "maps"

// An Outcome is the end of screening and confirming one benchmark. Its verdict
// is Slower or Faster only if new pairs confirmed that.
type Outcome struct {
	// Judgement is that of the confirmation if there was one, else the screen's.
	Judgement
	// Suspected says that the screen saw a change which confirmation neither
	// proved nor contradicted. The verdict is Undecided.
	Suspected bool
}

// ScreenAndConfirm screens every key, then tests those that changed or lean on
// new pairs. The suspects share half of NightAlpha, so a night may call it
// twice. After an error the result holds no verdict that was not confirmed.
func ScreenAndConfirm[K comparable](rules map[K]Rule, measure Measure[K]) (map[K]Outcome, error) {
	screened, err := Decide(Screen, rules, ScreenAlpha, measure)
	outcomes := make(map[K]Outcome, len(screened))
	suspects, slow := map[K]Rule{}, map[K]Rule{}
	for key, j := range screened {
		suspected := j.Verdict.Changed() || j.Leaning
		if suspected {
			if j.slow {
				slow[key] = rules[key]
			} else {
				suspects[key] = rules[key]
			}
			j.Verdict, j.Leaning, j.ByOverhead = Undecided, true, false
			j.Reason = "the screen saw a change, but no new pairs were measured to confirm it"
		}
		outcomes[key] = Outcome{j, suspected}
	}
	if len(suspects) == 0 {
		suspects, slow = slow, nil
	}
	if err != nil || len(suspects) == 0 {
		return outcomes, err
	}
	alpha := NightAlpha / 2 / float64(len(suspects)+len(slow))
	// Measured together, a slow suspect would leave the others only a few pairs.
	confirmed, err := Decide(ConfirmSlow, slow, alpha, measure)
	if err == nil {
		var others map[K]Judgement
		others, err = Decide(Confirm, suspects, alpha, measure)
		maps.Copy(confirmed, others)
	}
	for key, j := range confirmed {
		agrees := j.Change.Value*screened[key].Change.Value > 0
		outcomes[key] = Outcome{j, j.Verdict == Undecided && agrees}
	}
	return outcomes, err
}
