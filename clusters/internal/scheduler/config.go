package scheduler

import (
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
}

const (
	interPod = "interPod"
	// unfiltered is the profile that lets every node through.
	unfiltered = "landfall-probe"
	// Only Pods that ask for one of these, in an amount of zero, go to a filtering extender.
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
		Plugins: map[string]pluginSet{"multiPoint": {Enabled: enabled, Disabled: []plugin{{"*"}}}},
	}
}

type extender struct {
	URLPrefix        string      `json:"urlPrefix"`
	FilterVerb       string      `json:"filterVerb,omitempty"`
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

// extenders observe and never change a real Pod's outcome. Having one also turns off the
// scheduler's batching, which would place Pods without scoring them.
func extenders(client *rest.Config) []extender {
	base := extender{
		URLPrefix: client.Host + extenderPath, EnableHTTPS: true, HTTPTimeout: "10m", NodeCacheCapable: true,
		TLSConfig: extenderTLS{CAData: client.CAData, CertData: client.CertData, KeyData: client.KeyData},
	}
	names, nodes, preempt := base, base, base
	names.FilterVerb, names.ManagedResources = filterVerb, []plugin{{string(wantNames)}}
	nodes.FilterVerb, nodes.ManagedResources, nodes.NodeCacheCapable = filterVerb, []plugin{{string(wantNodes)}}, false
	preempt.PreemptVerb = preemptVerb
	return []extender{names, nodes, preempt}
}

// configure adds Landfall's connection and probes to the user's configuration, and returns it
// with the user's scheduler names.
func configure(settings Settings, kubeconfig string, client *rest.Config) (config []byte, names []string, err error) {
	root := object{}
	var parts struct {
		Profiles  []object          `json:"profiles"`
		Extenders []json.RawMessage `json:"extenders"`
	}
	var typed struct {
		Profiles []profile `json:"profiles"`
	}
	if len(settings.Config) > 0 {
		err = cmp.Or(json.Unmarshal(settings.Config, &root), json.Unmarshal(settings.Config, &parts), json.Unmarshal(settings.Config, &typed))
		if err != nil {
			return nil, nil, &clusters.SpecError{Message: fmt.Sprintf("schedulerConfig is not a KubeSchedulerConfiguration: %v", err)}
		}
	}
	if len(typed.Profiles) == 0 {
		parts.Profiles, typed.Profiles = []object{{}}, []profile{{}}
	}
	var profiles []json.RawMessage
	for i, user := range typed.Profiles {
		name := cmp.Or(user.SchedulerName, corev1.DefaultSchedulerName)
		names = append(names, name)
		written := object{}
		maps.Copy(written, parts.Profiles[i])
		written["schedulerName"] = encode(name)
		if settings.Scores {
			// A sample of the nodes would hide eligible ones, and ties.
			written["percentageOfNodesToScore"] = encode(100)
		}
		profiles = append(profiles, encode(written))
		for _, f := range filters {
			profiles = append(profiles, encode(user.only(probeProfile(name, f), f.plugins)))
		}
	}
	profiles = append(profiles, encode(profile{}.only(unfiltered, nil)))
	for _, ours := range extenders(client) {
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
	return encode(root), names, nil
}
