package bench

import "testing"

func TestHardware(t *testing.T) {
	for want, facts := range map[string]Facts{
		"": nil, "H100": {FactGPU: "H100"}, "EPYC": {FactCPU: "EPYC"}, "H100, EPYC": {FactGPU: "H100", FactCPU: "EPYC"},
	} {
		if got := facts.Hardware(); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
