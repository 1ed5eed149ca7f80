// Package api speaks GitHub's REST API through go-github, and makes up for what
// that library leaves undone: rate limits, safe redirects, cursor paging and
// telling a refusal from a write that may have happened.
package api
