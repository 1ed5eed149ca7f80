package web

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/perfbot/perfbot/internal/bench"
)

// tab is a headless Chromium on a site.
type tab struct {
	*site
	ctx context.Context
}

func openTab(s *site) tab {
	path, err := exec.LookPath("chromium")
	if err != nil {
		s.Skip("needs chromium on PATH")
	}
	ctx, stop := context.WithTimeout(context.Background(), 3*time.Minute)
	s.Cleanup(stop)
	ctx, stop = chromedp.NewExecAllocator(ctx, append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(path), chromedp.WSURLReadTimeout(time.Minute),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), chromedp.Flag("disable-component-update", true), chromedp.Flag("disable-quic", true))...)
	s.Cleanup(stop)
	ctx, stop = chromedp.NewContext(ctx)
	b := tab{s, ctx}
	b.do(chromedp.EmulateViewport(1200, 900))

	// A broken content policy or script shows only in the console.
	messages, read := chromedp.Console(ctx), make(chan struct{})
	go func() {
		defer close(read)
		for message, err := range messages {
			if err != nil {
				return
			}
			if message.Type == chromedp.ConsoleException || message.Type == chromedp.ConsoleError && !strings.Contains(message.Text, "status of 401") {
				s.Errorf("the console says: %s", message.Text)
			}
		}
	}()
	s.Cleanup(func() { stop(); <-read })
	return b
}

func (b tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.Helper()
	b.must(chromedp.Do(b.ctx, steps...))
}

// await waits, across navigations, until the page is loaded and a condition holds.
func (b tab) await(condition string) {
	b.Helper()
	for deadline := time.Now().Add(30 * time.Second); time.Now().Before(deadline); time.Sleep(30 * time.Millisecond) {
		if holds, _ := chromedp.Run(b.ctx, chromedp.Evaluate[bool](`document.readyState == "complete" && !!(`+condition+`)`)); holds {
			return
		}
	}
	page, _ := chromedp.Run(b.ctx, chromedp.Evaluate[string](`location.href + "\n" + document.body.innerText`))
	b.Fatalf("never true: %s\n%s", condition, page)
}

func (b tab) see(text string) {
	b.Helper()
	b.await(fmt.Sprintf(`document.body.textContent.includes(%q) && !window.hacked && !document.querySelector("main :is(img, script)")`, text))
}

// centre scrolls to an element, and returns its middle.
func (b tab) centre(selector string) (x, y float64) {
	b.Helper()
	b.await(fmt.Sprintf(`document.querySelector(%q)`, selector))
	at, err := chromedp.Run(b.ctx, chromedp.Evaluate[[2]float64](fmt.Sprintf(`{
		const element = document.querySelector(%q);
		element.scrollIntoView({block: "center"});
		const box = element.getClientRects()[0];
		[box.x + box.width / 2, box.y + box.height / 2] }`, selector)))
	b.must(err)
	return at[0], at[1]
}

func (b tab) click(selector string) {
	b.Helper()
	b.do(chromedp.MouseClickXY(b.centre(selector)))
}

func (b tab) enter(selector, text string) {
	b.Helper()
	b.click(selector)
	b.do(chromedp.KeyEvent(text + kb.Enter))
}

func (b tab) at(address string) {
	b.Helper()
	b.await(fmt.Sprintf(`(location.pathname + location.search).startsWith(%q)`, address))
}

func TestInBrowser(t *testing.T) {
	b := openTab(newSite(t).fill())
	b.clickThroughEveryPage()
	b.zoom()
	b.startAndWatch()
	b.fitAPhone()
}

func (b tab) clickThroughEveryPage() {
	b.do(chromedp.Navigate(b.url))
	b.see("Something got slower")
	for _, step := range [][3]string{
		{`main a[href="/findings/1"]`, "/findings/1", "Bisection"},
		{`.flame .up3`, "/findings/1?frame=", "Where the time went"},
		{`nav a[href="/findings"]`, "/findings", "Broken: a benchmark failed"},
		{`main a[href="/findings/2"]`, "/findings/2", "The output needs the token"},
		{`nav a[href="/bindings"]`, "/bindings", "what the binding adds"},
		{`nav a[href="/runs"]`, "/runs", "run 42"},
		{`main a[href="/runs/40"]`, "/runs/40", "Environment"},
		{`main a[href="/series/3"]`, "/series/3", "40 of 40 runs"},
		{`nav a[href="/series"]`, "/series", "4 series"},
	} {
		b.click(step[0])
		b.at(step[1])
		b.see(step[2])
		b.see(hostile)
	}
	// chromedp types the slash even when the page has taken the key.
	b.do(chromedp.KeyEvent("/" + kb.Backspace + "onerror" + kb.Enter))
	b.at("/series?q=onerror")
	b.see("1 series")
}

func (b tab) zoom() {
	b.do(chromedp.Navigate(b.url + "/series/1"))
	x, y := b.centre("#history[data-ready] .plot")
	b.do(chromedp.MouseEvent("mousePressed", x+5, y, chromedp.ButtonLeft, chromedp.ClickCount(1)),
		chromedp.MouseEvent("mouseMoved", x+250, y, chromedp.ButtonLeft),
		chromedp.MouseEvent("mouseReleased", x+250, y, chromedp.ButtonLeft, chromedp.ClickCount(1)))
	b.at("/series/1?from=21&to=30")
	b.see("10 of 40 runs")
	b.await(`document.querySelector("#history[data-ready]")`)
	b.do(chromedp.Focus(chromedp.CSS("#history")), chromedp.KeyEvent(kb.ArrowLeft))
	b.see("twin 80 ns · commit " + bench.ShortSHA(sha(29)))
	b.do(chromedp.KeyEvent(kb.Enter))
	b.at("/runs/29")
}

// startAndWatch plays the worker's part on the real queue.
func (b tab) startAndWatch() {
	b.click(`header a[href="/runs/new"]`)
	b.enter(".token", "x")
	b.see("That token is wrong.")
	b.do(chromedp.KeyEvent(kb.Backspace + token + kb.Enter))
	b.at("/runs/43")
	b.see("Waiting for its turn")

	run, err := b.Store.StartRun(b.ctx, 43, now)
	b.must(errors.Join(err, b.Store.SetProgress(b.ctx, 43, "screen: pairs (3 of 6)"), os.WriteFile(b.Store.LogPath(43), []byte(hostile), 0o600)))
	b.await(`document.querySelector("progress")?.position == 0.5`)
	b.see(hostile)
	run.State, run.FinishedAt = bench.Done, now
	b.must(b.Store.FinishRun(b.ctx, run, reportOf(41, compared("launch", bench.Same, 125, 125))))
	b.see("all clear")

	b.click(`header a[href="/runs/new"]`)
	b.await(`document.querySelector("main[data-trusted=true] [name=ref]")`)
	b.enter("[name=ref]", "feature")
	b.at("/runs/44")
	b.click("#cancel")
	b.await(`document.querySelector("#state").textContent == "cancelled"`)

	b.click("#forget")
	b.see("need the token")
	b.do(chromedp.Navigate(b.url + "/runs/41"))
	b.enter(".token", token)
	b.see(private + hostile)
}

func (b tab) fitAPhone() {
	b.do(chromedp.EmulateViewport(360, 700))
	for _, page := range filledPages {
		b.do(chromedp.Navigate(b.url + page))
		b.await(`document.documentElement.scrollWidth <= innerWidth`)
	}
}
