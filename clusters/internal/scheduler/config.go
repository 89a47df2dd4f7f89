package scheduler

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/rest"

	"github.com/landfall/landfall/clusters"
)

// filter is one cause of being ruled out, and the plugins that decide it.
type filter struct {
	cause   string
	plugins []string
}

// filters are in the order in which the scheduler runs them.
var filters = []filter{
	{"cordoned", []string{"NodeUnschedulable"}},
	{"taint", []string{"TaintToleration"}},
	{"nodeAffinity", []string{"NodeAffinity"}},
	{"ports", []string{"NodePorts"}},
	{"resources", []string{"NodeResourcesFit"}},
	{"volume", []string{"VolumeRestrictions", "NodeVolumeLimits", "VolumeBinding", "VolumeZone"}},
	{"topologySpread", []string{"PodTopologySpread"}},
	{interPod, []string{"InterPodAffinity"}},
	{devices, []string{"DynamicResources"}},
}

const (
	interPod = "interPod"
	devices  = "devices"
	// unfiltered is the profile that lets every node through.
	unfiltered = "landfall-probe"
	// A probe asks for one of these, in an amount of zero, to reach the extender that it needs.
	wantNames corev1.ResourceName = "landfall.test/names"
	wantNodes corev1.ResourceName = "landfall.test/nodes"
)

func probeProfile(profile string, f filter) string { return unfiltered + "-" + f.cause + "-" + profile }

// object is a JSON object whose unknown fields pass through, so that any version's settings work.
type object map[string]json.RawMessage

// encode is for this file's own types, which always marshal.
func encode[T any](value T) json.RawMessage {
	encoded, _ := json.Marshal(value)
	return encoded
}

type plugin struct {
	Name string `json:"name"`
}

type pluginSet struct {
	Enabled  []plugin `json:"enabled,omitempty"`
	Disabled []plugin `json:"disabled,omitempty"`
}

type profile struct {
	SchedulerName            string               `json:"schedulerName"`
	PercentageOfNodesToScore int                  `json:"percentageOfNodesToScore,omitempty"`
	Plugins                  map[string]pluginSet `json:"plugins,omitempty"`
	PluginConfig             []json.RawMessage    `json:"pluginConfig,omitempty"`
}

// filtersWith reports whether the profile leaves a default filter plugin on.
func (p profile) filtersWith(name string) bool {
	on := true
	for _, point := range []string{"multiPoint", "filter"} {
		set := p.Plugins[point]
		if slices.Contains(set.Disabled, plugin{name}) || slices.Contains(set.Disabled, plugin{"*"}) {
			on = false
		}
		on = on || slices.Contains(set.Enabled, plugin{name})
	}
	return on
}

// only derives a profile that runs just the given filter plugins, and can never preempt.
func (p profile) only(name string, plugins []string) profile {
	enabled := []plugin{{"PrioritySort"}, {"DefaultBinder"}}
	for _, name := range plugins {
		if p.filtersWith(name) {
			enabled = append(enabled, plugin{name})
		}
	}
	return profile{
		SchedulerName: name, PercentageOfNodesToScore: 100, PluginConfig: p.PluginConfig,
		Plugins: map[string]pluginSet{
			"multiPoint": {Enabled: enabled, Disabled: []plugin{{"*"}}},
			// A probe that lacks a claim would never be queued, and one that fits nowhere would free a claim's devices.
			"preEnqueue": {Disabled: []plugin{{"*"}}}, "postFilter": {Disabled: []plugin{{"*"}}},
		},
	}
}

type extender struct {
	URLPrefix        string      `json:"urlPrefix"`
	FilterVerb       string      `json:"filterVerb,omitempty"`
	PrioritizeVerb   string      `json:"prioritizeVerb,omitempty"`
	Weight           int         `json:"weight,omitempty"`
	PreemptVerb      string      `json:"preemptVerb,omitempty"`
	NodeCacheCapable bool        `json:"nodeCacheCapable"`
	EnableHTTPS      bool        `json:"enableHTTPS"`
	HTTPTimeout      string      `json:"httpTimeout"`
	TLSConfig        extenderTLS `json:"tlsConfig"`
	ManagedResources []plugin    `json:"managedResources,omitempty"`
}

type extenderTLS struct {
	CAData   []byte `json:"caData"`
	CertData []byte `json:"certData"`
	KeyData  []byte `json:"keyData"`
}

// extenders listen and break ties. Having one also turns off the scheduler's batching, which would
// place Pods without scoring them.
func extenders(client *rest.Config, scaled bool) []extender {
	base := extender{
		URLPrefix: client.Host + extenderPath, EnableHTTPS: true, HTTPTimeout: "10m", NodeCacheCapable: true,
		TLSConfig: extenderTLS{CAData: client.CAData, CertData: client.CertData, KeyData: client.KeyData},
	}
	nodes, names, ties := base, base, base
	nodes.FilterVerb, nodes.ManagedResources, nodes.NodeCacheCapable = filterVerb, []plugin{{string(wantNodes)}}, false
	names.FilterVerb = filterVerb
	if scaled {
		names.ManagedResources = []plugin{{string(wantNames)}}
	}
	ties.PrioritizeVerb, ties.Weight, ties.PreemptVerb = prioritizeVerb, 1, preemptVerb
	return []extender{nodes, names, ties}
}

// allCandidates has preemption look at every node, and not at a sample from a random start.
var allCandidates = json.RawMessage(`{"name":"DefaultPreemption","args":{"minCandidateNodesPercentage":100}}`)

// configure adds Landfall's connection, probes and extenders to the user's configuration.
func (s *Scheduler) configure(kubeconfig string, client *rest.Config) ([]byte, error) {
	root := object{}
	var parts struct {
		Profiles  []object          `json:"profiles"`
		Extenders []json.RawMessage `json:"extenders"`
	}
	var typed struct {
		PercentageOfNodesToScore int
		Profiles                 []profile
		Extenders                []struct{ PrioritizeVerb string }
	}
	if config := s.Settings.Config; len(config) > 0 {
		if err := cmp.Or(json.Unmarshal(config, &root), json.Unmarshal(config, &parts), json.Unmarshal(config, &typed)); err != nil {
			return nil, &clusters.SpecError{Message: fmt.Sprintf("schedulerConfig is not a KubeSchedulerConfiguration: %v", err)}
		}
	}
	if len(typed.Profiles) == 0 {
		parts.Profiles, typed.Profiles = []object{{}}, []profile{{}}
	}
	s.Profiles, s.percentages = nil, map[string]int{}
	s.extended = slices.ContainsFunc(typed.Extenders, func(e struct{ PrioritizeVerb string }) bool { return e.PrioritizeVerb != "" })
	var profiles []json.RawMessage
	for i, user := range typed.Profiles {
		name := cmp.Or(user.SchedulerName, corev1.DefaultSchedulerName)
		s.Profiles = append(s.Profiles, name)
		s.percentages[name] = cmp.Or(user.PercentageOfNodesToScore, typed.PercentageOfNodesToScore)
		written := object{}
		maps.Copy(written, parts.Profiles[i])
		written["schedulerName"] = encode(name)
		if !bytes.Contains(written["pluginConfig"], []byte(`"DefaultPreemption"`)) {
			written["pluginConfig"] = encode(append(slices.Clone(user.PluginConfig), allCandidates))
		}
		if s.Settings.Scaled == nil {
			written["percentageOfNodesToScore"] = encode(100)
		} else {
			// It takes its own sample, which is the same on every run only if one worker filters.
			written["plugins"], root["parallelism"] = s.Settings.Scaled[name], encode(1)
		}
		profiles = append(profiles, encode(written))
		for _, f := range filters {
			profiles = append(profiles, encode(user.only(probeProfile(name, f), f.plugins)))
		}
	}
	profiles = append(profiles, encode(profile{}.only(unfiltered, nil)))
	for _, ours := range extenders(client, s.Settings.Scaled != nil) {
		parts.Extenders = append(parts.Extenders, encode(ours))
	}
	if root["apiVersion"] == nil {
		root["apiVersion"] = encode("kubescheduler.config.k8s.io/v1")
	}
	root["kind"] = encode("KubeSchedulerConfiguration")
	root["profiles"] = encode(profiles)
	root["extenders"] = encode(parts.Extenders)
	root["leaderElection"] = json.RawMessage(`{"leaderElect":false}`)
	root["clientConnection"] = fmt.Appendf(nil, `{"kubeconfig":%s,"qps":-1}`, encode(kubeconfig))
	return encode(root), nil
}
