package main

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/perfbot/perfbot/internal/bench"
	"github.com/perfbot/perfbot/internal/config"
	"github.com/perfbot/perfbot/internal/engine"
	"github.com/perfbot/perfbot/internal/redact"
	"github.com/perfbot/perfbot/internal/terminal"
	"github.com/perfbot/perfbot/notifier"
	"github.com/perfbot/perfbot/runner"
	"github.com/perfbot/perfbot/store"
)

// app holds the flags that commands share, and wires the packages together.
type app struct {
	configPath, suite, repo string
	json                    bool

	// keepsHistory is set by the commands that add to a suite's history.
	keepsHistory bool
	// started means that the command line was understood.
	started  bool
	progress *terminal.Progress
	// redactor is the one set of secrets that is removed from all output.
	redactor *redact.Set
	// textOutput is standard output, redacted. JSON is redacted by field instead.
	textOutput io.WriteCloser
	config     config.Config
	store      *store.Store
}

func (a *app) suiteFlag(command *cobra.Command) *cobra.Command {
	command.Flags().StringVar(&a.suite, "suite", "", "the suite's `NAME`")
	return command
}

func (a *app) measuringFlags(command *cobra.Command) *cobra.Command {
	command.Flags().StringVar(&a.repo, "repo", "", "measure the repository at this git `URL` or path")
	return a.suiteFlag(command)
}

func (a *app) jsonFlag(command *cobra.Command) *cobra.Command {
	command.Flags().BoolVar(&a.json, "json", false, "write JSON Lines")
	return command
}

func (a *app) loadConfig() (err error) {
	if a.config, err = config.Load(a.configPath); err != nil {
		return usageError{err}
	}
	a.config.AddSecrets(a.redactor)
	return nil
}

// newRunner returns the runner that every command uses.
func (a *app) newRunner() *runner.Runner {
	return runner.New(runner.Options{Dir: a.config.DataDir, CacheBytes: a.config.CacheBytes, Secrets: a.config.SecretFiles(), Redactor: a.redactor})
}

// open loads the config and opens its store.
func (a *app) open(ctx context.Context) (err error) {
	if err := a.loadConfig(); err != nil {
		return err
	}
	a.store, err = store.Open(ctx, a.config.DataDir)
	return err
}

func (a *app) close() {
	if a.store != nil {
		a.store.Close()
	}
}

// engine returns an engine for the suites that the flags choose.
func (a *app) engine(ctx context.Context) (*engine.Engine, error) {
	if err := a.open(ctx); err != nil {
		return nil, err
	}
	suites, err := a.suites(ctx)
	if err != nil {
		return nil, err
	}
	suites = slices.Clone(suites)
	for i, suite := range suites {
		if suites[i], err = config.ResolveSecretEnv(suite); err != nil {
			return nil, usageError{err}
		}
	}
	a.config.UnsetSecretVariables()
	idle := slices.DeleteFunc(slices.Clone(a.config.Suites), func(s bench.Suite) bool { return a.suite == "" || s.Name == a.suite })
	return &engine.Engine{
		Store: a.store, Suites: suites, Idle: idle, Retention: a.config.Retention, Now: time.Now, Progress: a.progress.Show,
		Runner: a.newRunner(),
	}, nil
}

// engineForOne is engine for the commands that work on one suite.
func (a *app) engineForOne(ctx context.Context) (*engine.Engine, error) {
	engine, err := a.engine(ctx)
	if err == nil && len(engine.Suites) > 1 {
		return nil, usagef("choose one of %s with --suite", names(engine.Suites))
	}
	return engine, err
}

// suites returns the configured suites, or else the built-in one: of --repo, of
// the checkout that the user stands in, or of the binding that perfbot carries.
func (a *app) suites(ctx context.Context) ([]bench.Suite, error) {
	var repo string
	if a.repo != "" {
		here, err := os.Getwd()
		if err != nil {
			return nil, err
		}
		if repo, err = config.NormalizeRepo(a.repo, here); err != nil {
			return nil, usagef("--repo: %w", err)
		}
	}
	suites := a.config.Suites
	if len(suites) == 0 {
		if repo == "" {
			repo, _ = runner.BuiltinCheckout(ctx, ".")
		}
		suites = []bench.Suite{config.Builtin(repo)}
		suites[0].Schedule = a.config.Schedule
	}
	if a.suite != "" {
		suite, found := bench.FindSuite(suites, a.suite)
		if !found {
			return nil, usagef("no suite is named %q; choose from %s", a.suite, names(suites))
		}
		suites = []bench.Suite{suite}
	}
	if repo != "" {
		if len(suites) > 1 {
			return nil, usagef("--repo needs one of %s chosen with --suite", names(suites))
		}
		if own := suites[0].Repo; a.keepsHistory && own != "" && own != repo {
			return nil, usagef("--repo would mix another repository into the history and issues of %q; give it a config of its own, or use compare", suites[0].Name)
		}
		suites[0].Repo = repo
	}
	return suites, nil
}

// openSuite is open for the commands that read one suite, or all without --suite.
func (a *app) openSuite(ctx context.Context) error {
	if err := a.open(ctx); err != nil || a.suite == "" {
		return err
	}
	if _, configured := bench.FindSuite(a.config.Suites, a.suite); configured {
		return nil
	}
	known, err := a.store.HasRuns(ctx, a.suite)
	if err == nil && !known {
		return usagef("no suite named %q is configured or stored", a.suite)
	}
	return err
}

func names(suites []bench.Suite) string {
	var all []string
	for _, suite := range suites {
		all = append(all, suite.Name)
	}
	return strings.Join(all, ", ")
}

// connect gives an engine its notifier. Commands that do not call it need no GitHub token.
func (a *app) connect(engine *engine.Engine, out io.Writer) (err error) {
	options := notifier.Options{
		Dir: filepath.Join(a.config.DataDir, "issues"), Out: out, Suites: slices.Concat(engine.Suites, engine.Idle),
		Redactor: a.redactor, Paths: []string{a.config.DataDir},
	}
	if github := a.config.GitHub; github != nil {
		options.Repo, options.APIURL, options.AppID, options.InstallationID = github.Repo, github.APIURL, github.AppID, github.InstallationID
		options.Digest, options.MentionAuthors, options.Labels, options.MaxNewIssues = github.Digest, github.MentionAuthors, github.Labels, github.MaxNewIssues
		if options.Token, options.AppKey, err = a.config.GitHubSecrets(); err != nil {
			return usageError{err}
		}
	}
	if engine.Notifier, err = notifier.New(options, a.store); err != nil {
		return usageError{err}
	}
	return nil
}
