// Command cmd serves the loopback GitHub to shell scripts. It prints the API's
// URL and the token, a line each, and serves until it is told to stop. It then
// exits with 1 if any request broke GitHub's rules.
//
//	go build -o loopback-github ./internal/githubtest/cmd
//	./loopback-github -repo acme/binding > address &
//	{ read -r url; read -r token; } < address   # once it has two lines
//	curl -H "Authorization: Bearer $token" "${url}repos/acme/binding/issues?state=all"
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/perfbot/perfbot/internal/githubtest"
)

func main() {
	repo := flag.String("repo", "acme/binding", "the repository to serve, as owner/name")
	flag.Parse()
	stopped, _ := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	server, err := githubtest.Start(*repo)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s\n%s\n", server.URL, githubtest.Token)
	<-stopped.Done()
	server.Close()
	if violations := server.Violations(); len(violations) > 0 {
		log.Fatalf("GitHub would reject:\n%s", strings.Join(violations, "\n"))
	}
}
