package bench

// Secret is the value of a secret entry of a suite's `env`. At most one of
// Variable and File is set; with neither, Value is a literal from the config.
type Secret struct {
	// Variable names a variable of perfbot's own environment.
	Variable string
	// File is an absolute path.
	File string
	// Value is empty until a command that runs the suite reads Variable or File.
	Value string
}

// IsLiteral reports whether Value was written in the config.
func (s Secret) IsLiteral() bool { return s.Variable == "" && s.File == "" }

// String omits Value, so that formatting a Suite does not print it.
func (s Secret) String() string { return "secret(" + s.Variable + s.File + ")" }

// SecretValues returns the values of SecretEnv, in no particular order.
func (s Suite) SecretValues() (values []string) {
	for _, secret := range s.SecretEnv {
		values = append(values, secret.Value)
	}
	return values
}

// DescribeSecretEnv identifies SecretEnv for a cache key: a literal by its
// value and any other by its source, so that rotating one invalidates no build.
func (s Suite) DescribeSecretEnv() map[string]string {
	sources := map[string]string{}
	for name, secret := range s.SecretEnv {
		if sources[name] = secret.String(); secret.IsLiteral() {
			sources[name] = secret.Value
		}
	}
	return sources
}
