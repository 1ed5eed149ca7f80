package turns

// Protocol is the version of the protocol that this package speaks.
const Protocol = 1

// Environment variables that perfbot sets for a benchmark program.
const (
	// SocketVariable holds the path of the Unix socket to connect to.
	SocketVariable = "PERFBOT_TURNS"
	// OnlyVariable holds the path of a file that names the wanted cases, one a line.
	OnlyVariable = "PERFBOT_ONLY"
)

// Hello is the program's first message.
type Hello struct {
	Protocol int `json:"protocol"`
	// Facts describe the environment, and override what perfbot found out itself.
	Facts map[string]string `json:"facts,omitempty"`
	Cases []Listing         `json:"cases"`
}

// Listing announces one case. See [Case] for the fields that it shares.
type Listing struct {
	Name  string `json:"name"`
	Twin  string `json:"twin,omitempty"`
	Calls int    `json:"calls,omitempty"`
	// Once asks for a single turn in each process, with no warm-up or counts.
	Once bool `json:"once,omitempty"`
	// Whole says why the case cannot be interleaved. It then gets one long,
	// unpinned block in each process.
	Whole string `json:"whole,omitempty"`
	// Version is a hash of the case's source, by which an edit is detected.
	Version string `json:"version,omitempty"`
	// Better is "lower" or "higher", for units that do not imply a direction.
	Better string `json:"better,omitempty"`
}

// Request asks for one block of calls.
type Request struct {
	Case  string `json:"case"`
	Calls int    `json:"calls"`
	// CPU is where to pin the measuring thread; nil leaves it unpinned.
	CPU *int `json:"cpu,omitempty"`
	// Counts asks for the exact counts too. The time of such a turn is not used.
	Counts bool `json:"counts,omitempty"`
}

// Reply answers a request with exactly one of its fields.
type Reply struct {
	// Values maps a unit, such as "ns" or "allocs/op", to its value per call.
	Values map[string]float64 `json:"values,omitempty"`
	Skip   string             `json:"skip,omitempty"`
	Error  string             `json:"error,omitempty"`
}
