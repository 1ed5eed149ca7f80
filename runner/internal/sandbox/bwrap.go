package sandbox

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/perfbot/perfbot/internal/bench"
	"github.com/perfbot/perfbot/runner/internal/isolation"
	"github.com/perfbot/perfbot/runner/internal/proc"
)

// ErrorPrefix starts the output of a command whose sandbox could not be set up.
const ErrorPrefix = "bwrap: "

// Box describes what a command may reach besides the system's programs and the GPU.
type Box struct {
	// Storage is writable.
	Storage  *Storage
	ReadOnly []string
	// Hidden paths are masked even if they lie in a system directory.
	Hidden []string
	// Network gives HTTP and HTTPS access to other hosts, through a proxy.
	Network bool
	// Limits that are 0 get their defaults.
	Limits bench.SandboxLimits
}

var system = []string{
	"/usr", "/bin", "/sbin", "/lib*", "/opt", "/sys", "/nix/store",
	"/etc/alternatives", "/etc/ld.so.*", "/etc/passwd", "/etc/group", "/etc/nsswitch.conf", "/etc/localtime", "/etc/os-release",
	"/etc/hosts", "/etc/resolv.conf", "/etc/ssl/certs", "/etc/ssl/openssl.cnf", "/etc/pki/ca-trust", "/etc/pki/tls/certs", "/etc/python3*",
}

// getOptions returns bwrap's options for a command in dir. The toolchains on $PATH come along.
func (b Box) getOptions(dir string) []string {
	args := []string{"--unshare-all", "--die-with-parent", "--new-session", "--cap-drop", "ALL", "--hostname", "sandbox"}
	args = append(args, "--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp")
	bind := func(how string, paths []string) {
		for _, path := range paths {
			args = append(args, how, path, path)
		}
	}
	shown := append(matches(system...), toolchains(os.Getenv("PATH"))...)
	bind("--ro-bind-try", shown)
	bind("--dev-bind-try", matches("/dev/nvidia*", "/dev/dxg"))
	args = append(args, getMaskOptions(b.Hidden, shown)...)
	bind("--bind", b.Storage.directories)
	bind("--ro-bind", b.ReadOnly)
	return append(args, "--chdir", dir, "--")
}

func matches(patterns ...string) (paths []string) {
	for _, pattern := range patterns {
		found, _ := filepath.Glob(pattern)
		paths = append(paths, found...)
	}
	return paths
}

// toolchains finds the Go, conda, pyenv, CUDA and virtual-environment
// installations on the search path, which often lie in a home folder.
func toolchains(searchPath string) (roots []string) {
	home, _ := os.UserHomeDir()
	for _, dir := range filepath.SplitList(searchPath) {
		root := filepath.Dir(filepath.Clean(dir))
		if !filepath.IsAbs(root) || isolation.IsWithin(home, root) || isolation.IsWithin(root, "/usr") || slices.Contains(roots, root) {
			continue
		}
		for _, marker := range []string{"pkg/tool", "conda-meta", "libexec/pyenv", "nvvm", "pyvenv.cfg"} {
			if _, err := os.Stat(filepath.Join(root, marker)); err == nil {
				roots = append(roots, root)
				break
			}
		}
	}
	return roots
}

// getMaskOptions masks each hidden path wherever a shown directory reveals it.
func getMaskOptions(hidden, shown []string) (args []string) {
	for _, directory := range shown {
		source, err := filepath.EvalSymlinks(directory)
		if err != nil {
			continue
		}
		revealed := slices.DeleteFunc(slices.Clone(hidden), func(path string) bool {
			path, _ = filepath.EvalSymlinks(path)
			return !isolation.IsWithin(path, source)
		})
		for _, path := range isolation.ResolvePaths(revealed) {
			inside := directory + strings.TrimPrefix(path, source)
			if info, err := os.Stat(path); err == nil && info.IsDir() {
				args = append(args, "--tmpfs", inside)
			} else {
				args = append(args, "--ro-bind", os.DevNull, inside)
			}
		}
	}
	return args
}

// allowed matches the settings of the locale, compilers, CUDA, CMake, Go, Python and proxies.
var allowed = regexp.MustCompile(`^(PATH|LANG|LC_\w+|TZ|CC|CXX|(C|CXX|CPP|LD|RUST)FLAGS|(LD_)?LIBRARY_PATH|CPATH|PKG_CONFIG_PATH` +
	`|CUDA\w+|NVIDIA_\w+|NVCC_\w+|TORCH_CUDA_ARCH_LIST|CMAKE_(CUDA_\w+|BUILD_TYPE|BUILD_PARALLEL_LEVEL|GENERATOR|PREFIX_PATH)` +
	`|GO(PROXY|TOOLCHAIN|EXPERIMENT|AMD64|ARM64)|CGO_\w+|PYENV_(ROOT|VERSION)|CONDA_PREFIX|PIP_INDEX_URL` +
	`|SSL_CERT_(FILE|DIR)|(?i:(https?|no)_proxy))=`)

// Environ is the little of perfbot's environment that a sandbox gets.
func Environ() []string {
	return slices.DeleteFunc(proc.Environ(), func(entry string) bool { return !allowed.MatchString(entry) })
}
