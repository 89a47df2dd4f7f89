package clusters

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/api/validate/content"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// The limits of a topology.
const (
	// MaxNodes bounds the nodes of all its clusters together.
	MaxNodes = 10000
	// MaxMembers bounds the members, each of which is a control plane of its own.
	MaxMembers = 50
)

// maxMemberName is Karmada's limit, which leaves room for the prefix of an execution namespace.
const maxMemberName = 48

// Validate reports every problem of the topology, each under its path in a topology file.
func (t Topology) Validate() field.ErrorList {
	errs := append(t.Kubernetes.validate(field.NewPath("kubernetes")), t.validateClusters()...)
	for i, assumption := range t.Assume {
		if !slices.Contains(Assumptions(), assumption) {
			errs = append(errs, field.NotSupported(field.NewPath("assume").Index(i), assumption, Assumptions()))
		}
	}
	return errs
}

// fixedPlugins has the admission plugins that cannot be changed: Landfall proves through them that
// a change is in force, or kubeadm names them.
var fixedPlugins = map[string]bool{
	"AlwaysDeny": false, "LimitRanger": true, "MutatingAdmissionPolicy": true, "MutatingAdmissionWebhook": true,
	"NodeRestriction": true, "PodSecurity": true, "Priority": true, "ResourceQuota": true, "RuntimeClass": true,
	"ValidatingAdmissionPolicy": true, "ValidatingAdmissionWebhook": true,
}

func (k Kubernetes) validate(path *field.Path) (errs field.ErrorList) {
	for _, plugin := range slices.Sorted(maps.Keys(k.AdmissionPlugins)) {
		if on, fixed := fixedPlugins[plugin]; fixed && on != k.AdmissionPlugins[plugin] {
			errs = append(errs, field.Forbidden(path.Child("admissionPlugins").Key(plugin), fmt.Sprintf("Landfall needs it to be %t", on)))
		}
	}
	return errs
}

func (t Topology) validateClusters() field.ErrorList {
	nodes, members := field.NewPath("nodes"), field.NewPath("members")
	if len(t.Members) > MaxMembers {
		return field.ErrorList{field.Forbidden(members, fmt.Sprintf("the limit is %d members", MaxMembers))}
	}
	if t.Members == nil {
		errs := ValidateNodes(t.Nodes, nodes)
		if t.Karmada.Version != "" || len(t.Karmada.FeatureGates)+len(t.Karmada.Flags) > 0 || t.Karmada.SchedulerEstimator {
			errs = append(errs, field.Forbidden(field.NewPath("karmada"), "Karmada runs only in a topology with members"))
		}
		return errs
	}
	var errs field.ErrorList
	if len(t.Members) == 0 {
		errs = append(errs, field.Required(members, "list a member, or leave the key out"))
	}
	if len(t.Nodes) > 0 {
		errs = append(errs, field.Forbidden(nodes, "a Karmada control plane has no nodes; put them in its members"))
	}
	total, names := 0, map[string]bool{}
	for i, member := range t.Members {
		if names[member.Name] {
			errs = append(errs, field.Duplicate(members.Index(i).Child("name"), member.Name))
		}
		names[member.Name] = true
		errs = append(errs, member.validate(members.Index(i))...)
		if count := countNodes(member.Nodes); count <= MaxNodes {
			total += count
		}
	}
	if total > MaxNodes {
		errs = append(errs, tooManyNodes(members))
	}
	return errs
}

func (m Member) validate(path *field.Path) field.ErrorList {
	problems := validation.IsDNS1123Label(m.Name)
	if len(m.Name) > maxMemberName {
		problems = []string{validation.MaxLenError(maxMemberName)}
	}
	errs := slices.Concat(
		validateName(m.Name, path.Child("name"), problems),
		validateLabels(m.Labels, path.Child("labels")),
		invalid(path.Child("provider"), m.Provider, content.IsLabelValue(m.Provider)),
		invalid(path.Child("region"), m.Region, content.IsLabelValue(m.Region)),
		validateTaints(m.Taints, path.Child("taints")),
		ValidateNodes(m.Nodes, path.Child("nodes")),
	)
	for i, zone := range m.Zones {
		errs = append(errs, validateName(zone, path.Child("zones").Index(i), content.IsLabelValue(zone))...)
	}
	return errs
}

// ValidateNodes reports every problem of one cluster's node groups, under path.
func ValidateNodes(groups []NodeGroup, path *field.Path) field.ErrorList {
	if countNodes(groups) > MaxNodes {
		return field.ErrorList{tooManyNodes(path)}
	}
	var errs field.ErrorList
	taken := map[string]bool{}
	for i, group := range groups {
		errs = append(errs, group.validate(path.Index(i))...)
		for j := range group.Size() {
			name := group.nodeName(j)
			if taken[name] && group.Name != "" {
				errs = append(errs, field.Duplicate(path.Index(i).Child("name"), name))
				break
			}
			taken[name] = true
		}
	}
	return errs
}

func (g NodeGroup) validate(path *field.Path) field.ErrorList {
	problems := validation.IsDNS1123Subdomain(g.Name)
	_, ownHostname := g.Labels[corev1.LabelHostname]
	longest := 0
	for last := g.perZone() - 1; last >= 0 && last < g.Size(); last += g.perZone() {
		longest = max(longest, len(g.nodeName(last)))
	}
	if !ownHostname && longest > content.LabelValueMaxLength {
		problems = []string{"with its number it " + validation.MaxLenError(content.LabelValueMaxLength) + ", to fit the hostname label"}
	}
	errs := slices.Concat(
		validateName(g.Name, path.Child("name"), problems),
		validateLabels(g.Labels, path.Child("labels")),
		validateTaints(g.Taints, path.Child("taints")),
		g.validateZones(path.Child("zones")),
	)
	if g.perZone() < 1 {
		errs = append(errs, field.Invalid(path.Child("count"), g.perZone(), "must be at least 1"))
	}
	for _, name := range slices.Sorted(maps.Keys(g.Capacity)) {
		at, amount := path.Child("capacity").Key(name), g.Capacity[name]
		errs = append(errs, invalid(at, name, content.IsLabelKey(name))...)
		if quantity, err := resource.ParseQuantity(amount); err != nil || quantity.Sign() < 0 {
			errs = append(errs, field.Invalid(at, amount, "must be a quantity that is not negative, such as 4, 500m or 16Gi"))
		} else if counted := name == string(corev1.ResourcePods) || strings.Contains(name, "/"); counted && quantity.MilliValue()%1000 != 0 {
			errs = append(errs, field.Invalid(at, amount, "must be a whole number"))
		}
	}
	return errs
}

func (g NodeGroup) validateZones(path *field.Path) field.ErrorList {
	var errs field.ErrorList
	_, labelled := g.Labels[corev1.LabelTopologyZone]
	switch {
	case g.Zones == nil:
	case len(g.Zones) == 0:
		errs = append(errs, field.Required(path, "list a zone, or leave the key out"))
	case labelled:
		errs = append(errs, field.Forbidden(path, "the labels name a zone too; keep one of the two"))
	}
	for i, zone := range g.Zones {
		errs = append(errs, validateName(zone, path.Index(i), content.IsLabelValue(zone))...)
	}
	return errs
}

// countNodes is exact up to [MaxNodes] and cannot overflow beyond it.
func countNodes(groups []NodeGroup) int {
	total := 0
	for _, group := range groups {
		total += min(max(group.perZone(), 0), MaxNodes+1) * min(max(len(group.Zones), 1), MaxNodes+1)
	}
	return total
}

func tooManyNodes(path *field.Path) *field.Error {
	return field.Forbidden(path, fmt.Sprintf("the limit is %d nodes", MaxNodes))
}

func validateName(name string, path *field.Path, problems []string) field.ErrorList {
	if name == "" {
		return field.ErrorList{field.Required(path, "")}
	}
	return invalid(path, name, problems)
}

func validateLabels(labels map[string]string, path *field.Path) field.ErrorList {
	var errs field.ErrorList
	for _, key := range slices.Sorted(maps.Keys(labels)) {
		errs = append(errs, invalid(path.Key(key), key, content.IsLabelKey(key))...)
		errs = append(errs, invalid(path.Key(key), labels[key], content.IsLabelValue(labels[key]))...)
	}
	return errs
}

func validateTaints(specs []string, path *field.Path) field.ErrorList {
	var errs field.ErrorList
	seen := taintSet{}
	for i, spec := range specs {
		if _, err := seen.add(spec); err != nil {
			errs = append(errs, field.Invalid(path.Index(i), spec, err.Error()))
		}
	}
	return errs
}

func invalid(path *field.Path, value string, problems []string) field.ErrorList {
	if len(problems) == 0 {
		return nil
	}
	return field.ErrorList{field.Invalid(path, value, problems[0])}
}

// ParseTaints reads taints written as key=value:Effect or key:Effect. Like kubectl, it refuses
// two of the same key and effect.
func ParseTaints(specs []string) ([]corev1.Taint, error) {
	var taints []corev1.Taint
	seen := taintSet{}
	for _, spec := range specs {
		taint, err := seen.add(spec)
		if err != nil {
			return nil, fmt.Errorf("taint %q: %w", spec, err)
		}
		taints = append(taints, taint)
	}
	return taints, nil
}

// taintSet holds the keys and effects of one node's taints.
type taintSet map[corev1.Taint]bool

func (s taintSet) add(spec string) (corev1.Taint, error) {
	if !strings.Contains(spec, ":") {
		return corev1.Taint{}, errors.New("has no effect; write key=value:NoSchedule or key:NoSchedule")
	}
	taint, err := ParseTaint(spec)
	if err != nil {
		return corev1.Taint{}, err
	}
	id := corev1.Taint{Key: taint.Key, Effect: taint.Effect}
	if s[id] {
		return corev1.Taint{}, errors.New("an earlier taint has the same key and effect")
	}
	s[id] = true
	if taint.Effect == corev1.TaintEffectNoSchedule && IsConditionTaint(taint.Key) {
		return corev1.Taint{}, errors.New("the node controller would remove it at once, as it keeps this taint in step with the node's state; use cordon, or another key")
	}
	return taint, nil
}

// ParseTaint reads key=value:Effect, key:Effect, or the bare key by which taints are removed.
func ParseTaint(spec string) (corev1.Taint, error) {
	taint := corev1.Taint{Key: spec}
	if pair, effect, ok := strings.Cut(spec, ":"); ok {
		taint.Key, taint.Value, _ = strings.Cut(pair, "=")
		taint.Effect = corev1.TaintEffect(effect)
		effects := []corev1.TaintEffect{corev1.TaintEffectNoSchedule, corev1.TaintEffectPreferNoSchedule, corev1.TaintEffectNoExecute}
		if !slices.Contains(effects, taint.Effect) {
			return corev1.Taint{}, errors.New("the effect must be NoSchedule, PreferNoSchedule or NoExecute")
		}
	}
	if problems := content.IsLabelKey(taint.Key); len(problems) > 0 {
		return corev1.Taint{}, fmt.Errorf("bad key: %s", problems[0])
	}
	if problems := content.IsLabelValue(taint.Value); len(problems) > 0 {
		return corev1.Taint{}, fmt.Errorf("bad value: %s", problems[0])
	}
	return taint, nil
}

// IsConditionTaint reports whether Kubernetes itself sets and removes taints with this key.
func IsConditionTaint(key string) bool {
	return slices.Contains([]string{
		corev1.TaintNodeNotReady, corev1.TaintNodeUnreachable, corev1.TaintNodeUnschedulable, corev1.TaintNodeMemoryPressure,
		corev1.TaintNodeDiskPressure, corev1.TaintNodeNetworkUnavailable, corev1.TaintNodePIDPressure,
	}, key)
}
