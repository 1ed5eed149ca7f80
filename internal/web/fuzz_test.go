package web

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"testing"
)

func FuzzTriggerBody(f *testing.F) {
	f.Add("\ufeff" + `{"suite": "s", "ref": "v1"}` + "\r\n")
	f.Add(`{"ref": "a"} {"ref": "b"}`)
	f.Fuzz(func(t *testing.T, text string) {
		body, err := readTrigger(httptest.NewRecorder(), httptest.NewRequest(http.MethodPost, "/api/runs", strings.NewReader(text)))
		if text = strings.TrimSpace(strings.TrimPrefix(text, "\ufeff")); err == nil && text != "" && !json.Valid([]byte(text)) {
			t.Errorf("took it for %+v", body)
		}
	})
}

// FuzzQuery asks every view that has parameters. It must answer or refuse, show
// none of the query as markup, and link only to pages that it then answers.
func FuzzQuery(f *testing.F) {
	handler := handlerFor(newSite(f).fill().Options)
	views := []string{"/series", "/series/1", "/bindings", "/findings", "/findings/1", "/runs", "/runs/40"}
	for view := range uint8(len(views)) {
		f.Add(view, "page=2&per_page=1&last=5&from=2&to=30&change=2")
		f.Add(view, "q=LAUNCH+%25_%5C&suite=binding&kind=&state=&verdict=Slower")
		f.Add(view, "page=2147483647&per_page=500&from=9&to=3&state=Open&kind=night&q=%00%ff;")
		f.Add(view, url.Values{"q": {hostile}, "suite": {hostile}, hostile: {hostile}, "per_page": {"1"}}.Encode())
	}
	f.Fuzz(func(t *testing.T, view uint8, query string) {
		get := func(path, query string) (status int, body string) {
			request, answer := httptest.NewRequest(http.MethodGet, path, nil), httptest.NewRecorder()
			request.URL.RawQuery = query
			request.Header.Set("Authorization", "Bearer "+token) // lifts the rate limit
			handler.ServeHTTP(answer, request)
			return answer.Code, answer.Body.String()
		}
		path := views[int(view)%len(views)]
		status, body := get("/api"+path, query)
		var answer struct {
			list[json.RawMessage]
			Error, Older         string
			Changes, Comparisons list[json.RawMessage]
		}
		err := json.Unmarshal([]byte(body), &answer)
		if refused := status == http.StatusBadRequest && answer.Error != ""; err != nil || status != http.StatusOK && !refused {
			t.Fatalf("%s gave %d %s: %v", path, status, body, err)
		}
		if pageStatus, page := get(path, query); pageStatus != status || strings.Contains(page, "<script>") || strings.Contains(page, "<img src=x") {
			t.Errorf("the API gave %d, and the page %d %s", status, pageStatus, page)
		}
		links := []string{answer.Older}
		for _, l := range []list[json.RawMessage]{answer.list, answer.Changes, answer.Comparisons} {
			if links = append(links, l.Previous, l.Next); len(l.Items) > l.Total || l.Next != "" && len(l.Items) == 0 {
				t.Errorf("%d items of %d, and then %q", len(l.Items), l.Total, l.Next)
			}
		}
		for _, link := range slices.DeleteFunc(links, func(link string) bool { return link == "" }) {
			query, sameView := strings.CutPrefix(link, "/api"+path+"?")
			if status, body := get("/api"+path, query); !sameView || status != http.StatusOK {
				t.Errorf("the link %s gave %d %s", link, status, body)
			}
		}
	})
}
