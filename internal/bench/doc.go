// Package bench holds the nouns that every part of perfbot shares: suites,
// metrics, samples, comparisons and runs. It has no behaviour beyond naming
// and formatting them.
package bench
