package coverage

import (
	"slices"
	"strings"
)

func karmadaPolicy(kind string, spec cursor) {
	selectors := spec.at("resourceSelectors")
	selectors.dropEach("the resource selector")
	for _, selector := range selectors.items() {
		// Karmada ignores the labels once there is a name.
		if !selector.at("name").isSet() {
			selector.at("labelSelector").selector()
		}
	}
	switch {
	case strings.HasSuffix(kind, "PropagationPolicy"):
		propagationPolicy(spec)
	case strings.HasSuffix(kind, "OverridePolicy"):
		overridePolicy(spec)
	}
}

func propagationPolicy(spec cursor) {
	placement := spec.at("placement")
	clusterAffinity(placement.at("clusterAffinity"))
	groups := placement.at("clusterAffinities")
	for _, group := range groups.items() {
		if groups.size() > 1 {
			group.drop("the group %s", group.at("affinityName"))
		}
		clusterAffinity(group.in("the group %s", group.at("affinityName")))
	}
	for _, toleration := range placement.at("clusterTolerations").items() {
		toleration.drop("the toleration of %s", taintOf(toleration))
	}
	for _, constraint := range placement.at("spreadConstraints").items() {
		constraint.drop("the spread constraint %s", constraint)
	}
	for _, term := range placement.at("workloadAffinity").fields() {
		term.dropWhole()
	}
	replicaScheduling(placement.at("replicaScheduling"))
	for _, key := range []string{"propagateDeps", "priority", "activationPreference", "failover", "preserveResourcesOnDeletion"} {
		spec.at(key).dropWhole()
	}
	for _, suspension := range spec.at("suspension").fields() {
		suspension.drop("the suspension of %s", suspension.key())
	}
	unlessDefault(spec.at("preemption"), "Never")
	unlessDefault(spec.at("conflictResolution"), "Abort")
}

func clusterAffinity(affinity cursor) {
	affinity.at("clusterNames").dropWhole()
	for _, name := range affinity.at("exclude").items() {
		name.drop("the exclusion of %s", name)
	}
	affinity.at("labelSelector").selector()
	fields := affinity.at("fieldSelector")
	fields.at("matchExpressions").dropEachOrWhole("the field selector", fields)
}

func replicaScheduling(strategy cursor) {
	mode := strategy.at("replicaSchedulingType")
	if !strategy.isSet() || mode.String() == "Duplicated" {
		return
	}
	strategy.propose("duplicate the replicas, and do not divide them", strategy.to(nil))
	if preference := strategy.at("replicaDivisionPreference"); preference.String() == "Aggregated" {
		preference.propose("divide evenly, and do not aggregate", preference.to("Weighted"), strategy.at("weightPreference").to(nil))
		return
	}
	// With no preference, every member has the same weight.
	weights := strategy.at("weightPreference")
	static := weights.at("staticWeightList").items()
	uneven := slices.ContainsFunc(static, func(c cursor) bool { return c.at("weight").String() != static[0].at("weight").String() })
	if uneven || weights.at("dynamicWeight").isSet() {
		weights.drop("the weights of the members")
	}
}

func overridePolicy(spec cursor) {
	for _, rule := range spec.at("overrideRules").items() {
		name := "overrideRules[" + rule.key() + "]"
		rule.drop("%s", name)
		rule = rule.in("%s", name)
		clusterAffinity(rule.at("targetCluster"))
		var overriders []cursor
		var names []string
		for _, list := range rule.at("overriders").fields() {
			for _, overrider := range list.items() {
				overriders, names = append(overriders, overrider), append(names, list.key()+"["+overrider.key()+"]")
			}
		}
		// An overrider may hold a Secret's new value, so it is named and not shown.
		for i, overrider := range overriders {
			if len(overriders) > 1 {
				overrider.drop("%s", names[i])
			}
		}
	}
	spec.at("overriders").drop("the overriders")
	clusterAffinity(spec.at("targetCluster"))
}
