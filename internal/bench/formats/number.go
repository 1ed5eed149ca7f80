package formats

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"strconv"
)

// nonFiniteJSON stands for NaN and the infinities. It fits where "NaN" stood,
// and differs from null, by which asv means a failure.
const nonFiniteJSON = `"?"`

// A number is a JSON number or a string that holds one.
type number struct {
	value   float64
	present bool // neither absent nor null
}

// float is NaN for a number that is not present: that must never read as 0.
func (n number) float() float64 {
	if !n.present {
		return math.NaN()
	}
	return n.value
}

func (n *number) UnmarshalJSON(text []byte) error {
	switch string(text) {
	case "null":
		*n = number{}
	case nonFiniteJSON:
		*n = number{math.NaN(), true}
	default:
		if last := len(text) - 1; last > 0 && text[0] == '"' && text[last] == '"' {
			text = bytes.TrimSpace(text[1:last])
		}
		value, err := strconv.ParseFloat(string(text), 64)
		if errors.Is(err, strconv.ErrSyntax) {
			return fmt.Errorf("%.40q is not a plain number", text)
		}
		*n = number{value, true}
	}
	return nil
}

// A maybeNumber is any JSON value, and is present only if it is a number.
type maybeNumber struct{ number }

func (n *maybeNumber) UnmarshalJSON(text []byte) error {
	if n.number.UnmarshalJSON(text) != nil {
		n.number = number{}
	}
	return nil
}

// numbers are a JSON array of them, with NaN for null. Samples are the bulk of
// most files, and decoding each by reflection is slow.
type numbers []float64

func (n *numbers) UnmarshalJSON(text []byte) error {
	if string(text) == "null" {
		return nil
	}
	if text = bytes.Trim(text, "[]"+jsonSpace); len(text) == 0 {
		return nil
	}
	*n = make(numbers, 0, 1+bytes.Count(text, []byte(",")))
	for element := range bytes.SplitSeq(text, []byte(",")) {
		var value number
		if err := value.UnmarshalJSON(bytes.TrimSpace(element)); err != nil {
			return err
		}
		*n = append(*n, value.float())
	}
	return nil
}
