// Package stacks reads CPU profiles and finds where two of them differ.
package stacks
