package job

import (
	"bytes"
	"encoding/json"
	"os"
)

// eventPrefix separates events from what else reaches a job's standard output.
const eventPrefix = "perfbot-event "

// send is safe for concurrent use, since a File serializes its writes. It
// ignores write errors: with no reader, the job is about to end.
func (j *job) send(event Event) {
	line := bytes.NewBufferString(eventPrefix)
	if json.NewEncoder(line).Encode(event) == nil {
		_, _ = os.Stdout.Write(line.Bytes())
	}
}

// ParseEvent decodes a line of a job's standard output.
func ParseEvent(line []byte) (event Event, isEvent bool) {
	_, payload, found := bytes.Cut(line, []byte(eventPrefix))
	return event, found && json.Unmarshal(payload, &event) == nil
}
