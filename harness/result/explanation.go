package result

import (
	"fmt"
	"strconv"
)

// Explanation sums up what became of some manifests.
type Explanation struct {
	// Workloads covers every outcome that was tried, and has first those that something stops.
	Workloads []WorkloadTotal `json:"workloads"`
	// Pools and Policies describe the outcome in the scenario's step, which is the worst.
	Pools    []PoolTotal   `json:"pools,omitempty"`
	Policies []PolicyTotal `json:"policies,omitempty"`
	// Others are further outcomes, each of which stops a workload that none before it does.
	Others []Step `json:"others,omitempty"`
}

// Range is the least and the most that a number is in any outcome.
type Range struct {
	Min int `json:"min"`
	Max int `json:"max"`
}

func (r Range) String() string {
	if r.Min == r.Max {
		return strconv.Itoa(r.Min)
	}
	return fmt.Sprintf("%d to %d", r.Min, r.Max)
}

// WorkloadTotal is one workload in one cluster.
type WorkloadTotal struct {
	WorkloadID
	// Wanted is nil where no controller has said: for a CronJob, or an operator's resource.
	Wanted *Range `json:"wanted,omitempty"`
	// Running counts Pods that have completed too.
	Running Range `json:"running"`
	// Zones are those in which it may run, and ZoneCount how many it runs in at once.
	Zones     []string `json:"zones,omitempty"`
	ZoneCount Range    `json:"zoneCount"`
	// Stops is empty if every Pod that it wants runs in every outcome.
	Stops []Stop `json:"stops,omitempty"`
	// Remark says what is not wrong, but would be taken amiss: that a CronJob has no Pods yet.
	Remark string `json:"remark,omitempty"`
}

// Stop is one thing that keeps Pods of a workload from running.
type Stop struct {
	Text string `json:"text"`
	// Sometimes is set if there is an outcome in which it does not.
	Sometimes bool `json:"sometimes,omitempty"`
}

// PoolTotal is the capacity of the nodes of one entry of a topology.
type PoolTotal struct {
	Cluster   string          `json:"cluster,omitempty"`
	Name      string          `json:"name"`
	Nodes     int             `json:"nodes"`
	Resources []ResourceTotal `json:"resources"`
}

// ResourceTotal holds quantities, such as 1500m.
type ResourceTotal struct {
	Name      string `json:"name"`
	Requested string `json:"requested"`
	Free      string `json:"free"`
}

// PolicyTotal lists the objects on which one policy acted. A Pod counts as its workload.
type PolicyTotal struct {
	Policy string     `json:"policy"`
	Denied []ObjectID `json:"denied,omitempty"`
	// Violated are those that break the policy and were admitted, as under Audit.
	Violated []ObjectID `json:"violated,omitempty"`
	Mutated  []ObjectID `json:"mutated,omitempty"`
	Passed   []ObjectID `json:"passed,omitempty"`
	// Claimed are those that a Karmada policy propagates.
	Claimed []ObjectID `json:"claimed,omitempty"`
}
