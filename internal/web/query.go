package web

import (
	"fmt"
	"math"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/perfbot/perfbot/store"
)

const (
	defaultPageSize = 50
	maxPageSize     = 500
	maxSearchWords  = 20
)

// query reads a request's parameters, and keeps the last fault among them.
type query struct {
	url.Values
	path string
	err  error
}

func queryOf(r *http.Request) *query { return &query{Values: r.URL.Query(), path: r.URL.Path} }

// number reads a whole number from 1 to most.
func (q *query) number(name string, fallback, most int) int {
	if q.Get(name) == "" {
		return fallback
	}
	n, err := strconv.Atoi(q.Get(name))
	if err != nil || n < 1 || n > most {
		q.err = refuse(http.StatusBadRequest, "%s must be a whole number from 1 to %d", name, most)
		return fallback
	}
	return n
}

// choice reads one of the given words, or "".
func (q *query) choice(name string, choices []string) string {
	value := strings.ToLower(q.Get(name))
	if value != "" && !slices.Contains(choices, value) {
		q.err = refuse(http.StatusBadRequest, "%s must be one of %s", name, strings.Join(choices, ", "))
	}
	return value
}

// words reads the search text.
func (q *query) words() []string {
	words := strings.Fields(q.Get("q"))
	if len(words) > maxSearchWords {
		q.err = refuse(http.StatusBadRequest, "q must have at most %d words", maxSearchWords)
	}
	return words
}

func (q *query) window() store.Window {
	size := q.number("per_page", defaultPageSize, maxPageSize)
	return store.Window{Offset: (q.number("page", 1, math.MaxInt32) - 1) * size, Limit: size}
}

// With returns the same address with one parameter set or, if the value is
// empty, dropped.
func (q *query) With(name string, value any) string {
	changed := url.Values{}
	for key := range q.Values {
		if key != name && q.Get(key) != "" {
			changed.Set(key, q.Get(key))
		}
	}
	if value != "" {
		changed.Set(name, fmt.Sprint(value))
	}
	return (&url.URL{Path: q.path, RawQuery: changed.Encode()}).String()
}

// list is one page of a longer list.
type list[T any] struct {
	Items    []T    `json:"items"`
	Total    int    `json:"total"`
	Previous string `json:"previous,omitempty"`
	Next     string `json:"next,omitempty"`
	// First and Last number the items, from 1.
	First int `json:"-"`
	Last  int `json:"-"`
}

func newList[T any](q *query, items []T, total int) list[T] {
	window := q.window()
	l := list[T]{Items: orEmpty(items), Total: total, First: window.Offset + 1, Last: window.Offset + len(items)}
	page := window.Offset/window.Limit + 1
	if page > 1 {
		l.Previous = q.With("page", page-1)
	}
	if window.Offset+window.Limit < total {
		l.Next = q.With("page", page+1)
	}
	return l
}

// pageOf returns the page of a whole list that the query asks for.
func pageOf[T any](q *query, all []T) list[T] {
	window := q.window()
	rest := all[min(window.Offset, len(all)):]
	return newList(q, rest[:min(window.Limit, len(rest))], len(all))
}

// orEmpty keeps a list without items from being null in JSON.
func orEmpty[T any](items []T) []T {
	if items == nil {
		return []T{}
	}
	return items
}

// pathID returns the ID in the path, or 0, which nothing has.
func pathID(r *http.Request) int64 {
	id, _ := strconv.ParseInt(r.PathValue("id"), 10, 64)
	return id
}
