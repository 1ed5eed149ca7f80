// Package templates holds the config template that `perfbot init` fills in.
package templates

import _ "embed"

// Config is the text/template source of perfbot.toml.
//
//go:embed perfbot.toml.tmpl
var Config string
