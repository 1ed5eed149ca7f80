package bench

// Diagnosis is the state of one thing that perfbot needs.
type Diagnosis struct {
	Name string
	OK   bool
	// Optional marks what nights and their issues can do without.
	Optional bool
	// Detail says what was found, or what is wrong and what to do.
	Detail string
}

// Failed reports whether something that is needed is amiss.
func (d Diagnosis) Failed() bool { return !d.OK && !d.Optional }
