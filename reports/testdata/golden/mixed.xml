<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="landfall" tests="8" failures="4" errors="2" skipped="1" time="1.400">
  <testsuite name="landfall (Kubernetes 1.36.8)" tests="7" failures="3" errors="2" skipped="1" time="0.525" timestamp="2026-03-04T05:06:07">
    <testcase name="chart-installs" classname="landfall (Kubernetes 1.36.8)" file="chart-installs.yaml" line="1" time="0.075">
      <system-out>Step 1: apply chart.yaml&#xA;  chart-installs.yaml:8: skipped: report: deployment/web: this provider has no reports&#xA;  chart-installs.yaml:6: held: pods: deployment/web&#xA;chart.yaml:40: note: skipped the Helm test hook pod/smoke&#xA;</system-out>
    </testcase>
    <testcase name="third-replica-runs" classname="landfall (Kubernetes 1.36.8)" file="third-replica-runs.yaml" line="1" time="0.075">
      <failure message="pods: deployment/web: running: expected 3, got 2"><![CDATA[Step 2: scale deployment/web to 3
  third-replica-runs.yaml:12: pods: deployment/web
    third-replica-runs.yaml:13: running
      expected: 3
      actual:   2
      why:      1 Pod is Pending
    Pods: 2 running, 1 Pending
      rollout: stuck: 2 of 3 updated replicas are available
      Node          disk  Taints                   Other Pods      Pods  For placed Pods                 For Pending Pods
      ssd-1         ssd                                            1     chosen                          ruled out: podAntiAffinity
      ssd-2         ssd                                            1     chosen: the only eligible node  ruled out: podAntiAffinity
      db-1          ssd   dedicated=db:NoSchedule  statefulset/db  0     ruled out: taint                ruled out: taint
      db-2          hdd   dedicated=db:NoSchedule                  0     ruled out: taint, nodeAffinity  ruled out: taint, nodeAffinity
      hdd-1, hdd-2  hdd                                            0     ruled out: nodeAffinity         ruled out: nodeAffinity
      1 Pod Pending (deployment/web)
        because:        taint, nodeAffinity, podAntiAffinity
        message:        0/6 nodes are available: 2 tainted, 2 without the label, 2 with a replica.
        one cause away: db-1: only taint
                        hdd-1, hdd-2: only nodeAffinity
                        ssd-1, ssd-2: only podAntiAffinity
]]></failure>
      <system-out>Step 1: apply web.yaml&#xA;  third-replica-runs.yaml:8: held: pods: deployment/web&#xA;Step 2: scale deployment/web to 3&#xA;</system-out>
    </testcase>
    <testcase name="lucky" classname="landfall (Kubernetes 1.36.8)" file="lucky.yaml" line="1" time="0.075">
      <failure message="pods: deployment/web: nodes: expected ssd-2, got ssd-1 in some outcomes"><![CDATA[Step 1: prefers SSD (apply web.yaml)
  lucky.yaml:12: pods: deployment/web
    nodes depends on chance
      expected: ssd-2
      actual:   ssd-1
    Pods: 1 running
      Node   topology.kubernetes.io/zone  disk  Taints                   Pods  For placed Pods
      ssd-1  zone-a                       ssd                            1     chosen in a tie
      ssd-2  zone-b                       ssd                            0     tied: could as well have been chosen
      hdd-1  zone-a                       hdd                            0     outscored by 193 (NodeAffinity -200, NodeResourcesFit +7)
      hdd-2  zone-b                       hdd                            0     outscored by 200 (NodeAffinity)
      db-1   zone-c                       ssd   dedicated=db:NoSchedule  0     ruled out: taint
      db-2   zone-c                       hdd   dedicated=db:NoSchedule  0     ruled out: taint
  This happens when
    step 1: web-a went to ssd-1, which tied with 1 other node
]]></failure>
      <system-out>Step 1: prefers SSD (apply web.yaml)&#xA;  1 choice that a real cluster leaves to chance&#xA;    web-a went to ssd-1, which tied with 1 other node&#xA;</system-out>
    </testcase>
    <testcase name="is-admitted" classname="landfall (Kubernetes 1.36.8)" file="is-admitted.yaml" line="1" time="0.075">
      <failure message="admission: deployment/web: verdict: expected admitted, got denied"><![CDATA[Step 1: apply web.yaml
  is-admitted.yaml:7: admission: deployment/web
    verdict
      expected: admitted
      actual:   denied
    Admission: create deployment/web was denied
      written at: web.yaml:1
      policy:     require-team
      rule:       has-label
      message:    a team label is required
                  see the handbook
      warning:    spec.template.spec.serviceAccount is deprecated
      mutation:   /metadata/labels/tier set to "web"
      mutation:   /spec/replicas changed from 1 to 2
      mutation:   /spec/paused removed, was true
]]></failure>
      <system-out>Step 1: apply web.yaml&#xA;web.yaml:1: warning: deployment/web: spec.template.spec.serviceAccount is deprecated&#xA;</system-out>
    </testcase>
    <testcase name="scheduler-dies" classname="landfall (Kubernetes 1.36.8)" file="scheduler-dies.yaml" line="1" time="0.075">
      <error message="kube-scheduler exited"><![CDATA[kube-scheduler exited
  component: kube-scheduler
  Its last log lines
    | starting
    | panic: out of memory
]]></error>
    </testcase>
    <testcase name="typo" classname="landfall (Kubernetes 1.36.8)" file="typo.yaml" line="1" time="0.075">
      <error message="no node is named &#34;wroker&#34;"><![CDATA[typo.yaml:9: no node is named "wroker"
]]></error>
    </testcase>
    <testcase name="needs-kind" classname="landfall (Kubernetes 1.36.8)" file="needs-kind.yaml" line="1" time="0.075">
      <skipped message="needs real containers"><![CDATA[needs real containers
]]></skipped>
    </testcase>
    <system-out>1 passed, 4 failed, 1 with bad input, 1 errored, 1 skipped, 1 check skipped in 1.4s&#xA;chart.yaml:40: note: skipped the Helm test hook pod/smoke&#xA;web.yaml:1: warning: deployment/web: spec.template.spec.serviceAccount is deprecated&#xA;</system-out>
  </testsuite>
  <testsuite name="landfall (Kubernetes 1.36.8, Karmada 1.17.0)" tests="1" failures="1" errors="0" skipped="0" time="0.075" timestamp="2026-03-04T05:06:07">
    <testcase name="reaches-the-edge" classname="landfall (Kubernetes 1.36.8, Karmada 1.17.0)" file="reaches-the-edge.yaml" line="1" time="0.075">
      <failure message="propagation: deployment/web: clusters: expected east, edge, west, got east, west"><![CDATA[Step 1: apply europe.yaml
  reaches-the-edge.yaml:9: propagation: deployment/web
    clusters
      expected: east, edge, west
      actual:   east, west
    Propagation of deployment/web
      claimed by:   propagationpolicy/europe
      also matched: clusterpropagationpolicy/everything
      Karmada says: 1 cluster has an untolerated taint
      Member            Where  Labels    Taints           Scheduled   Holds       Pods
      east              eu-1   env=prod                   2 replicas  2 replicas  2 running
      west              eu-2                              1 replica   1 replica   1 Pending
      edge (not ready)                   lost:NoSchedule  -           -
warning: 1 Pod Pending (deployment/web in west)
  because:        nodeAffinity
  message:        0/1 nodes are available.
  one cause away: worker: only nodeAffinity
  after step:     1, where no expectation names it
]]></failure>
      <system-out>Step 1: apply europe.yaml&#xA;Blast radius of propagationpolicy/europe: 2 objects&#xA;  Step  Object               How                           Went to&#xA;  1     deployment/web       selected                      east (2), west (1)&#xA;  1     secret/tls (SECRET)  dependency of deployment/web  east, west&#xA;</system-out>
    </testcase>
  </testsuite>
</testsuites>
