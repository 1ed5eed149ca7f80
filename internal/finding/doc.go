// Package finding defines what perfbot has found and how that changes over
// time, as a pure state machine, together with the records that pass between
// the store and the notifier.
package finding
