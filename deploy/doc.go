// Package deploy holds the tests of the files beside it, with which perfbot is
// installed and run. docs/operations.md describes those files.
package deploy
