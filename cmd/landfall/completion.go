package main

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/landfall/landfall/clusters/components"
	"github.com/landfall/landfall/harness/scenario"
)

// addCompletions gives a command's flags and arguments their values, by the flags' names.
func (a *app) addCompletions(cmd *cobra.Command) {
	for flag, complete := range map[string]cobra.CompletionFunc{
		"provider":   offer("embedded\tlocal control planes, with no Docker", "kind\tkind clusters, with real kubelets"),
		"kubernetes": a.offerVersions(components.Kubernetes),
		"kyverno":    a.offerVersions(components.Kyverno),
		"karmada":    a.offerVersions(components.Karmada),
		"from":       a.offerSides,
		"to":         a.offerSides,
		"topology":   offerFiles("yaml", "yml", "json"),
		"report":     offerFiles("xml", "json", "md", "html"),
		"run":        offerFromScenarios(func(s *scenario.Scenario) []string { return []string{regexp.QuoteMeta(s.Name)} }),
		"selector":   offerFromScenarios(labelsOf),
		"timeout":    offer("30s", "2m", "10m"),
		"fail-under": offer("80", "95", "100"),
		"parallel":   offer(), "repeat": offer(), "shard": offer(), "namespace": offer(),
	} {
		// The only error is that the command has no such flag, or completes it in its own way.
		_ = cmd.RegisterFlagCompletionFunc(flag, complete)
	}
	switch {
	case cmd.ValidArgsFunction != nil || cmd.ValidArgs != nil || cmd.HasSubCommands():
	case strings.Contains(cmd.Use, "COMPONENT"):
		cmd.ValidArgsFunction = offerComponents
	case strings.Contains(cmd.Use, "RESULT"):
		cmd.ValidArgsFunction = offerFiles("json")
	case strings.Contains(cmd.Use, "PATH") || strings.Contains(cmd.Use, "FILE..."):
		cmd.ValidArgsFunction = offerFiles("yaml", "yml", "json")
	default:
		cmd.ValidArgsFunction = cobra.NoFileCompletions
	}
	for _, child := range cmd.Commands() {
		a.addCompletions(child)
	}
}

func offer(values ...string) cobra.CompletionFunc {
	return cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp)
}

func offerFiles(extensions ...string) cobra.CompletionFunc {
	return cobra.FixedCompletions(extensions, cobra.ShellCompDirectiveFilterFileExt)
}

func offerComponents(*cobra.Command, []string, string) (names []string, _ cobra.ShellCompDirective) {
	for _, component := range components.All() {
		names = append(names, string(component))
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}

// versionsOf lists a component's default version, and those in the cache.
func (a *app) versionsOf(component components.Component) []string {
	versions := []string{component.DefaultVersion()}
	if store, err := a.store(); err == nil {
		installed, _ := store.List()
		for _, entry := range installed {
			if entry.Component == component && !slices.Contains(versions, entry.Version) {
				versions = append(versions, entry.Version)
			}
		}
	}
	return versions
}

func (a *app) offerVersions(component components.Component) cobra.CompletionFunc {
	return func(_ *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
		if strings.HasPrefix(typed, ".") || strings.Contains(typed, "/") {
			return nil, cobra.ShellCompDirectiveFilterDirs
		}
		return a.versionsOf(component), cobra.ShellCompDirectiveNoFileComp
	}
}

func (a *app) offerSides(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
	sides := []string{"git=HEAD"}
	for _, component := range []components.Component{components.Kubernetes, components.Kyverno, components.Karmada} {
		for _, version := range a.versionsOf(component) {
			sides = append(sides, string(component)+"="+version)
		}
	}
	return sides, cobra.ShellCompDirectiveNoFileComp
}

func offerFromScenarios(words func(*scenario.Scenario) []string) cobra.CompletionFunc {
	return func(_ *cobra.Command, paths []string, _ string) ([]string, cobra.ShellCompDirective) {
		// Input that cannot be read has nothing to offer.
		scenarios, _ := scenario.Load(paths, scenario.Options{AllowOutside: true, AllowNoExpectation: true})
		offered := map[string]bool{}
		for _, s := range scenarios {
			for _, word := range words(s) {
				offered[word] = true
			}
		}
		return slices.Sorted(maps.Keys(offered)), cobra.ShellCompDirectiveNoFileComp
	}
}

func labelsOf(s *scenario.Scenario) (pairs []string) {
	for key, value := range s.Labels {
		pairs = append(pairs, key+"="+value)
	}
	return pairs
}
