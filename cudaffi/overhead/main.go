package overhead

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"runtime"

	"github.com/perfbot/perfbot/cudaffi"
	"github.com/perfbot/perfbot/runner/turns"
)

// Main runs the suite and returns the exit status. args are the command line
// without the program's name.
func Main(args []string) int {
	flags := flag.NewFlagSet("overhead", flag.ContinueOnError)
	profile := flags.String("profile", "", "write a CPU profile of the cases named in $PERFBOT_ONLY, or of all, to `file`")
	if err := flags.Parse(args); errors.Is(err, flag.ErrHelp) {
		return 0
	} else if err != nil {
		return 2
	}
	if flags.NArg() > 0 {
		fmt.Fprintf(os.Stderr, "overhead: unexpected argument %q; to choose cases, list them in a file and name it in $PERFBOT_ONLY\n", flags.Arg(0))
		return 2
	}
	if err := run(*profile); err != nil {
		fmt.Fprintln(os.Stderr, "overhead:", err)
		return 1
	}
	return 0
}

func run(profile string) error {
	// The driver and NVRTC read this once, when they start. With their cache on,
	// the compile cases would time a file look-up.
	if err := os.Setenv("CUDA_CACHE_DISABLE", "1"); err != nil {
		return err
	}
	driver, err := cudaffi.Open()
	if errors.Is(err, cudaffi.ErrNoDriver) {
		driver, err = cudaffi.NullDriver(), nil
	}
	if err != nil {
		return err
	}
	r, err := newRig(driver)
	if err != nil {
		return err
	}
	suite := turns.Suite{Facts: map[string]string{"gpu": r.deviceName, "go": runtime.Version()}}
	if !r.isNull() {
		suite.Facts["cuda"] = driver.Version().String()
	}
	for _, op := range r.operations() {
		suite.Cases = append(suite.Cases, r.cases(op)...)
	}
	if profile != "" {
		return r.writeProfile(suite, profile)
	}
	return suite.Run(os.Stdout)
}
