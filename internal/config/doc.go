// Package config reads perfbot.toml into settings with every default filled in,
// and finds the secrets that it names. docs/configuration.md describes each key.
package config
