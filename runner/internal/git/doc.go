// Package git keeps perfbot's own mirrors of watched repositories, answers
// questions about their history and makes clean checkouts from them.
package git
