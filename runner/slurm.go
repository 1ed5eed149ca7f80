package runner

import (
	"cmp"
	"context"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/perfbot/perfbot/internal/bench"
	"github.com/perfbot/perfbot/runner/internal/proc"
)

// getSlurmCommand returns the srun command line, without the program, that
// takes a whole node of target. --exclusive alone would give the step one CPU
// and the default memory.
func getSlurmCommand(ctx context.Context, target bench.Target) []string {
	options := []string{"srun", "--quiet", "--exclusive", "--mem=0", "--nodes=1", "--ntasks=1", "--cpu-bind=none", "--export=ALL", "--job-name=perfbot"}
	var nodes strings.Builder
	cmd := proc.Tool(ctx, "scontrol", "--oneliner", "show", "node")
	cmd.Stdout = &nodes
	_ = proc.RunTool(cmd) // srun reports an outage
	options = append(options, "--cpus-per-task="+strconv.Itoa(findCPUCount(nodes.String(), target)))
	if target.Partition != "" {
		options = append(options, "--partition="+target.Partition)
	}
	switch target.GPU {
	case "":
	case "any":
		options = append(options, "--gres=gpu:1")
	default:
		options = append(options, "--gres=gpu:"+target.GPU+":1")
	}
	return options
}

// findCPUCount returns how many CPUs a job can have on the smallest node of
// target, given scontrol's line for each node. It returns 1 if none is listed.
func findCPUCount(nodes string, target bench.Target) int {
	var counts []int
	for line := range strings.Lines(nodes) {
		fields := map[string]string{}
		for field := range strings.FieldsSeq(line) {
			key, value, _ := strings.Cut(field, "=")
			fields[key] = value
		}
		inPartition := target.Partition == "" || slices.ContainsFunc(strings.Split(target.Partition, ","), func(name string) bool {
			return slices.Contains(strings.Split(fields["Partitions"], ","), name)
		})
		hasGPU := target.GPU == "" || strings.Contains(fields["Gres"], "gpu:"+target.GPU+":") || target.GPU == "any" && strings.Contains(fields["Gres"], "gpu:")
		// CPUEfctv, since Slurm 22.05, leaves out the cores that are reserved for the system.
		if count, err := strconv.Atoi(cmp.Or(fields["CPUEfctv"], fields["CPUTot"])); err == nil && inPartition && hasGPU {
			counts = append(counts, count)
		}
	}
	if counts == nil {
		return 1
	}
	return slices.Min(counts)
}

// slurmSetting matches the variables that a user sets to configure srun.
var slurmSetting = regexp.MustCompile(`^SLURM_(CONF|CONF_SERVER|CLUSTERS|TIMELIMIT|ACCOUNT|QOS|RESERVATION|CONSTRAINT|WCKEY)=`)

// getSlurmEnviron returns the environment of Slurm's commands. When perfbot itself
// runs in an allocation, it omits the variables that describe that one: srun
// would start a step in it, and ignore the target's partition.
func getSlurmEnviron() []string {
	isInAllocation := os.Getenv("SLURM_JOB_ID") != ""
	return slices.DeleteFunc(proc.Environ(), func(entry string) bool {
		return isInAllocation && (strings.HasPrefix(entry, "SLURM_") || strings.HasPrefix(entry, "SRUN_")) && !slurmSetting.MatchString(entry)
	})
}
