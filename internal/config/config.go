package config

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/perfbot/perfbot/internal/bench"
	"github.com/perfbot/perfbot/internal/schedule"
)

// DefaultFile is read from the working folder when no file is named.
const DefaultFile = "perfbot.toml"

const (
	defaultSchedule = "0 2 * * *"
	maxFileBytes    = 1 << 20
)

// Config is the whole configuration. Every path in it is absolute.
type Config struct {
	// Path is the file that was read, or empty if there was none.
	Path    string
	DataDir string
	// Schedule is that of every suite that has none of its own.
	Schedule string
	Listen   string
	// CacheBytes bounds the cache of builds.
	CacheBytes int64
	// Retention is how long raw samples and logs are kept.
	Retention        time.Duration
	TriggerTokenFile string
	// GitHub is nil when issues are to be written as files.
	GitHub *GitHub
	// Suites is empty when none is configured.
	Suites []bench.Suite
}

// Load reads the file at path. With an empty path it reads DefaultFile if there
// is one, and else returns the defaults. It reads no secret and writes nothing.
func Load(path string) (Config, error) {
	if _, err := os.Lstat(DefaultFile); path == "" && errors.Is(err, fs.ErrNotExist) {
		return parse("", "")
	}
	path = cmp.Or(path, DefaultFile)
	text, err := readText(path)
	if err != nil {
		return Config{}, fmt.Errorf("cannot read the config: %w", err)
	}
	return parse(path, text)
}

// readText reads a small file as an editor saved it.
func readText(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), maxFileBytes+1))
	if len(data) > maxFileBytes {
		return "", fmt.Errorf("%s is larger than the limit of %d MiB", path, maxFileBytes>>20)
	}
	return string(data), err
}

func parse(path, text string) (Config, error) {
	var c Config
	var err error
	if path != "" {
		if c.Path, err = filepath.Abs(path); err != nil {
			return Config{}, err
		}
	}
	root, err := parseDocument(path, filepath.Dir(c.Path), text)
	if err != nil {
		return Config{}, err
	}
	c.DataDir = root.path("data_dir", "")
	c.Schedule = parsed(root, "schedule", defaultSchedule, parseSchedule)
	c.Listen = parsed(root, "listen", "127.0.0.1:8080", parseListen)
	c.CacheBytes = quantity(root, "cache_size", 20e9, parseSize)
	c.Retention = quantity(root, "keep_samples", 30*24*time.Hour, ParseDuration)
	c.TriggerTokenFile = root.path("trigger_token_file", credential("trigger-token"))
	if github := root.table("github"); github != nil {
		c.GitHub = readGitHub(github)
	}
	c.Suites = readSuites(root, c.Schedule)
	if err := root.doc.finish(); err != nil {
		return Config{}, err
	}
	if c.DataDir == "" {
		c.DataDir, err = DefaultDataDir()
	}
	return c, err
}

// DefaultDataDir is the data folder of a config that names none.
func DefaultDataDir() (string, error) {
	// The XDG specification says to ignore a relative path.
	if state := os.Getenv("XDG_STATE_HOME"); filepath.IsAbs(state) {
		return filepath.Join(state, "perfbot"), nil
	}
	dir, err := absolutePath("~/.local/state/perfbot", "")
	if err != nil {
		return "", fmt.Errorf("no folder for perfbot's data: %w; set data_dir or $XDG_STATE_HOME", err)
	}
	return dir, nil
}

func parseSchedule(spec string) (string, error) {
	_, err := schedule.Parse(spec)
	return spec, err
}

func parseListen(address string) (string, error) {
	_, port, err := net.SplitHostPort(address)
	if err == nil {
		_, err = strconv.ParseUint(port, 10, 16)
	}
	if err != nil {
		return "", fmt.Errorf(`%q is not a host and port such as "127.0.0.1:8080"`, address)
	}
	return address, nil
}
