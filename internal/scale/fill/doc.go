// Package fill makes up years of history in a data folder, for measuring how
// perfbot copes with size. The same History always gives the same values.
package fill
