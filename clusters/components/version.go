package components

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/semver"
)

// IsFolder reports whether version names a folder of binaries: it has a slash, or it is the name of a folder
// and does not read as a version.
func IsFolder(version string) bool {
	if strings.ContainsRune(version, filepath.Separator) {
		return true
	}
	return version != "" && !isExact(version) && !isMinor(version) && isDir(version)
}

// CheckVersion returns an error that is ErrBadVersion unless version is empty, a minor version, an exact version
// or a folder that exists. It does not ask whether the version was ever released.
func CheckVersion(version string) error {
	switch {
	case version == "", isExact(version), isMinor(version):
		return nil
	case !IsFolder(version):
		return badVersion("%q is neither a version, such as 1.36 or 1.36.8, nor a folder of binaries", version)
	case !isDir(version):
		return badVersion("%q is not a folder", version)
	}
	return nil
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// tag spells a version as Go modules do; bare, as Landfall does.
func tag(version string) string  { return "v" + bare(version) }
func bare(version string) string { return strings.TrimPrefix(version, "v") }

func isExact(version string) bool { return semver.Canonical(tag(version)) == tag(version) }
func isMinor(version string) bool { return semver.MajorMinor(tag(version)) == tag(version) }

func compareVersions(a, b string) int { return semver.Compare(tag(a), tag(b)) }

func majorAndMinor(version string) (major, minor string) {
	major, minor, _ = strings.Cut(bare(semver.MajorMinor(tag(version))), ".")
	return major, minor
}

// newestPatch picks the newest release of a minor version, or "" if there is none. Pre-releases do not count.
func newestPatch(versions []string, minor string) string {
	for _, v := range newestOfEachMinor(versions) {
		if semver.MajorMinor(tag(v)) == semver.MajorMinor(tag(minor)) {
			return v
		}
	}
	return ""
}

// newestOfEachMinor returns one release for each minor version, the newest first.
func newestOfEachMinor(versions []string) []string {
	releases := slices.DeleteFunc(slices.Clone(versions), func(v string) bool {
		return !isExact(v) || semver.Prerelease(tag(v)) != ""
	})
	slices.SortFunc(releases, func(a, b string) int { return compareVersions(b, a) })
	return slices.CompactFunc(releases, func(a, b string) bool {
		return semver.MajorMinor(tag(a)) == semver.MajorMinor(tag(b))
	})
}
