package run

import "runtime/debug"

const module = "github.com/landfall/landfall"

// version is stamped by release builds.
var version string

// Version is Landfall's own version, or "devel" if the build does not record one.
func Version() string {
	if version != "" {
		return version
	}
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, m := range append(info.Deps, &info.Main) {
			if m.Path == module && m.Version != "" && m.Version != "(devel)" {
				return m.Version
			}
		}
	}
	return "devel"
}
