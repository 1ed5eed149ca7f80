package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"syscall"
)

const triggerToken = "the-token-of-a-service-being-timed"

// service is a running `perfbot serve`.
type service struct {
	cmd *exec.Cmd
	url string
}

var listening = regexp.MustCompile(`listening url=(\S+)`)

func (t *trial) serve(config string) (*service, error) {
	cmd := t.command(t.perfbot, "serve", "--config", config)
	log, err := cmd.StderrPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	var last string
	for lines := bufio.NewScanner(log); lines.Scan(); last = lines.Text() {
		if match := listening.FindStringSubmatch(lines.Text()); match != nil {
			go io.Copy(io.Discard, log) //nolint:errcheck // the log is only kept from filling its pipe
			return &service{cmd, match[1]}, nil
		}
	}
	return nil, errors.Join(fmt.Errorf("the service did not start: %s", last), cmd.Wait())
}

func (s *service) stop() {
	_ = s.cmd.Process.Signal(syscall.SIGTERM)
	_ = s.cmd.Wait()
}

// fetch asks with the token, which lifts the rate limit.
func fetch(method, url, body string) ([]byte, error) {
	request, err := http.NewRequest(method, url, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Authorization", "Bearer "+triggerToken)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode >= http.StatusMultipleChoices {
		err = fmt.Errorf("%s %s: %s: %.200s", method, url, response.Status, answer)
	}
	return answer, err
}

var residentLine = regexp.MustCompile(`VmRSS:\s*(\d+) kB`)

// resident returns the service's bytes in memory, its mapped code included.
func (s *service) resident() (int64, error) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", s.cmd.Process.Pid))
	match := residentLine.FindSubmatch(status)
	if match == nil {
		return 0, errors.Join(err, errors.New("the service has ended"))
	}
	kibibytes, err := strconv.ParseInt(string(match[1]), 10, 64)
	return kibibytes << 10, err
}
