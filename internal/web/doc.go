// Package web serves the HTTP API and the pages. It reads the store, and starts
// and cancels runs only through the queue.
//
// Each view is one function that loads a value. Below /api/ that value is
// written as JSON; elsewhere a template draws it. So the two cannot disagree,
// and what needs the token is withheld in one place.
package web
