package main

import (
	"bytes"
	"database/sql"
	"os"
	"path/filepath"
	"time"
)

// This file holds what the fault_*_test.go files share.

func (p *project) state(name ...string) string {
	return filepath.Join(p.dir, "state", filepath.Join(name...))
}

// snapshot opens a copy of the database, so that recovering it after a crash
// is left to perfbot.
func (p *project) snapshot() *sql.DB {
	dir := p.TempDir()
	for _, name := range []string{"perfbot.db", "perfbot.db-wal", "perfbot.db-journal"} {
		if content, err := os.ReadFile(p.state(name)); err == nil {
			p.check(os.WriteFile(filepath.Join(dir, name), content, 0o600))
		}
	}
	db, err := sql.Open("sqlite3", filepath.Join(dir, "perfbot.db"))
	p.check(err)
	return db
}

// column returns the only column of a query.
func (p *project) column(db *sql.DB, query string) []string {
	p.Helper()
	values := []string{}
	rows, err := db.Query(query)
	p.check(err)
	defer rows.Close()
	for rows.Next() {
		var value string
		p.check(rows.Scan(&value))
		values = append(values, value)
	}
	p.check(rows.Err())
	return values
}

func (p *project) query(query string) []string {
	p.Helper()
	db := p.snapshot()
	defer db.Close()
	return p.column(db, query)
}

// descendants returns the command lines of this project's processes, which all
// inherit the path of its lock.
func (p *project) descendants() (commands []string) {
	processes, _ := filepath.Glob("/proc/[0-9]*")
	for _, process := range processes {
		if environ, _ := os.ReadFile(process + "/environ"); bytes.Contains(environ, []byte("PERFBOT_LOCK="+p.dir+"/")) {
			command, _ := os.ReadFile(process + "/cmdline")
			commands = append(commands, string(command))
		}
	}
	return commands
}

func (p *project) expectNoChild() {
	p.Helper()
	for deadline := time.Now().Add(20 * time.Second); len(p.descendants()) > 0; time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			p.Fatalf("still running: %q", p.descendants())
		}
	}
}
